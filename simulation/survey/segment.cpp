#include "simulation/survey/segment.hpp"

#include <algorithm>
#include <cmath>

#include "datasets/cells.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t unbanded_numbers_max = 12;
constexpr std::size_t bands = 4;

/// "under 20k", "20-50k", "100k+", and then whatever has no number.
std::tuple<double, bool, std::string> natural_order(const std::string& label) {
  const auto digit = label.find_first_of("0123456789");
  return {digit == std::string::npos ? HUGE_VAL : std::strtod(&label[digit], nullptr), digit == 0,
          datasets::folded(label)};
}

std::optional<std::pair<double, std::size_t>> number_key(std::string_view value) {
  const auto number = datasets::parse_amount(value);
  if (!number) {
    return std::nullopt;
  }
  return std::pair{*number, *number == std::floor(*number) ? 0 : value.size() - value.find_last_of(".,")};
}

}  // namespace

bool segment::observe(std::string_view value) {
  const auto number = number_key(value);
  auto& entry = number ? numbers_[*number] : texts_[datasets::folded(value)];
  // The spelling that sorts first labels the group, so that the order of rows does not matter.
  if (entry.people++ == 0 || value < entry.label) {
    entry.label = value.empty() ? blank : value;
  }
  return texts_.size() <= groups_max;
}

std::vector<std::string> segment::finalise() {
  if (numbers_.size() > unbanded_numbers_max) {
    std::size_t everybody = 0;
    for (const auto& [number, entry] : numbers_) {
      everybody += entry.people;
    }
    decltype(numbers_) banded;
    std::string lowest;
    for (std::size_t so_far = 0; const auto& [number, entry] : numbers_) {
      lowest = lowest.empty() ? entry.label : lowest;
      const auto band_before = so_far * bands / everybody;
      so_far += entry.people;
      if (so_far * bands / everybody > band_before) {
        banded[number].label = lowest == entry.label ? lowest : lowest + " to " + entry.label;
        lowest.clear();
      }
    }
    numbers_ = std::move(banded);
  }
  std::vector<std::string> labels;
  const auto label_in = [](const auto& entry) { return entry.second.label; };
  std::ranges::transform(numbers_, std::back_inserter(labels), label_in);
  std::ranges::transform(texts_, std::back_inserter(labels), label_in);
  std::ranges::sort(labels.begin() + std::ssize(numbers_), labels.end(), {}, natural_order);
  return labels;
}

const std::string& segment::label_of(std::string_view value) const {
  const auto number = number_key(value);
  return number ? numbers_.lower_bound(*number)->second.label : texts_.at(datasets::folded(value)).label;
}

}  // namespace understudy::survey
