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

}  // namespace

bool segment::observe(std::string_view value) {
  const auto number = datasets::parse_amount(value);
  auto& own = number ? numbers_[*number] : texts_[datasets::folded(value)];
  // The least spelling stands for all, so that the order of rows does not matter.
  if (own.people++ == 0 || value < own.label) {
    own.label = value.empty() ? blank : value;
  }
  return texts_.size() <= groups_max;
}

std::vector<std::string> segment::settle() {
  if (numbers_.size() > unbanded_numbers_max) {
    std::size_t everybody = 0;
    for (const auto& [number, own] : numbers_) {
      everybody += own.people;
    }
    std::map<double, group> banded;
    std::string lowest;
    for (std::size_t so_far = 0; const auto& [number, own] : numbers_) {
      lowest = lowest.empty() ? own.label : lowest;
      const auto band_before = so_far * bands / everybody;
      so_far += own.people;
      if (so_far * bands / everybody > band_before) {
        banded[number].label = lowest == own.label ? lowest : lowest + " to " + own.label;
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
  const auto number = datasets::parse_amount(value);
  return number ? numbers_.lower_bound(*number)->second.label : texts_.at(datasets::folded(value)).label;
}

}  // namespace understudy::survey
