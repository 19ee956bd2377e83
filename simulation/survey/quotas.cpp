#include "simulation/survey/quotas.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "core/cancellation.hpp"
#include "core/json.hpp"
#include "core/seeded_rng.hpp"
#include "datasets/cells.hpp"
#include "metrics/survey.hpp"

namespace understudy::survey {
namespace {

/// Shares need not sum exactly, since users write a third as 0.33.
constexpr double share_tolerance = 0.021;
constexpr double rounding = 1e-6;

bool is_within(double number, const std::string& range) {
  static const RE2 between{R"(([\d.]+) ?(?:-|–|~|〜|to) ?([\d.]+))"};
  static const RE2 upwards{R"(([\d.]+) ?\+)"};
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  return (RE2::FullMatch(range, between, &low, &high) || RE2::FullMatch(range, upwards, &low)) &&
         number >= low && number <= high;
}

/// Splits people into two groups, and at every count is less than one person from their shares. A group's
/// k-th turn comes at a random time between (k - 1) / share and k / share.
class two_way_split {
public:
  two_way_split(double first_share, double second_share, seeded_rng& rng)
      : shares_{first_share, second_share} {
    schedule(0, rng);
    schedule(1, rng);
  }

  bool next_is_first(seeded_rng& rng) {
    const bool is_first = next_turns_[0] <= next_turns_[1];
    schedule(is_first ? 0 : 1, rng);
    return is_first;
  }

private:
  void schedule(std::size_t group, seeded_rng& rng) {
    next_turns_.at(group) = (turns_taken_.at(group)++ + rng.uniform()) / shares_.at(group);
  }

  std::array<double, 2> shares_;
  std::array<double, 2> turns_taken_{};
  std::array<double, 2> next_turns_{};
};

}  // namespace

// The largest value is split from the rest first, so that small ones' rounding cannot add up against it.
std::vector<std::uint32_t> quota::draw_values(std::size_t size, std::uint64_t seed) const {
  seeded_rng rng{seed, {"quota", attribute}};
  std::vector<std::uint32_t> by_share(shares.size());
  std::iota(by_share.begin(), by_share.end(), 0);
  std::ranges::sort(by_share, {}, [&](std::uint32_t value) { return std::pair{-shares[value], value}; });
  std::vector<two_way_split> splits;
  for (double rest = 1; splits.size() + 1 < shares.size();) {
    const auto share = shares[by_share[splits.size()]];
    rest -= share;
    splits.emplace_back(share, rest, rng);
  }
  std::vector<std::uint32_t> drawn_values(size);
  for (auto& value : drawn_values) {
    cancellation_point();
    std::size_t index = 0;
    while (index < splits.size() && !splits[index].next_is_first(rng)) {
      ++index;
    }
    value = by_share[index];
  }
  return drawn_values;
}

std::optional<std::size_t> index_of_value(std::span<const std::string> values, std::string_view cell) {
  auto match = std::ranges::find(values, datasets::folded(cell), datasets::folded);
  if (const auto number = datasets::parse_amount(cell); number && match == values.end()) {
    match = std::ranges::find_if(values, [&](const std::string& value) { return is_within(*number, value); });
  }
  return match == values.end() ? std::nullopt : std::optional<std::size_t>{match - values.begin()};
}

std::vector<quota> parse_quotas(const settings_reader& table, std::optional<std::size_t> size) {
  const settings_reader all{table.raw("quotas"), table.key("quotas")};
  std::vector<quota> quotas;
  for (const auto& attribute : all.names()) {
    if (!all.raw(attribute).is_object()) {
      all.refuse(attribute, "must give a share for each value, as in gender = { female = 0.5, male = 0.5 }.");
    }
    const settings_reader shares{all.raw(attribute), all.key(attribute)};
    auto& added = quotas.emplace_back(quota{attribute});
    for (const auto& value : shares.names()) {
      if (const auto share = shares.number(value, 0, 1e9).value(); share > 0) {
        added.values.push_back(value);
        added.shares.push_back(share);
      }
    }
    const auto total = std::accumulate(added.shares.begin(), added.shares.end(), 0.0);
    if (std::ranges::none_of(std::array{1.0, 100.0, static_cast<double>(size.value_or(1))},
                             [&](double whole) { return std::abs(total / whole - 1) <= share_tolerance; })) {
      all.refuse(attribute, fmt::format("adds up to {:g}. Make that 1, 100 or the panel's size.", total));
    }
    for (auto& share : added.shares) {
      share /= total;
    }
  }
  return quotas;
}

bool fill_quotas(std::vector<sample_candidate>& people, std::size_t size, std::span<const quota> quotas,
                 std::span<const quota_cell> cells) {
  size = std::min(size, people.size());
  std::vector<std::vector<double>> counts;
  std::ranges::transform(quotas, std::back_inserter(counts),
                         [](const quota& each) { return std::vector<double>(each.shares.size()); });
  const auto shortfall = [&](std::size_t index, std::size_t value, std::size_t sample) {
    return quotas[index].shares[value] * static_cast<double>(sample) - counts[index][value];
  };
  // Each cell's people, last first; and the first of each cell.
  std::vector<std::vector<std::uint32_t>> waiting(cells.size());
  for (auto person = static_cast<std::uint32_t>(people.size()); person-- > 0;) {
    waiting[people[person].cell].push_back(person);
  }
  std::set<std::uint32_t> next_in_line;
  for (const auto& queue : waiting) {
    next_in_line.insert(queue.end() - (queue.empty() ? 0 : 1), queue.end());
  }
  for (std::size_t sample = 1; sample <= size; ++sample) {
    cancellation_point();
    const auto overfilled_by = [&](std::uint32_t person) {
      return std::ranges::count_if(std::views::iota(std::size_t{0}, quotas.size()), [&](std::size_t index) {
        return shortfall(index, cells[people[person].cell][index], sample) < rounding;
      });
    };
    // If everybody is to be kept, their order does not matter.
    auto next =
        size == people.size() ? next_in_line.begin() : std::ranges::find(next_in_line, 0, overfilled_by);
    next = next != next_in_line.end() ? next : std::ranges::min_element(next_in_line, {}, overfilled_by);
    auto& person = people[next_in_line.extract(next).value()];
    person.is_selected = true;
    for (std::size_t index = 0; index < quotas.size(); ++index) {
      ++counts[index][cells[person.cell][index]];
    }
    auto& queue = waiting[person.cell];
    queue.pop_back();
    if (!queue.empty()) {
      next_in_line.insert(queue.back());
    }
  }
  std::erase_if(people, [](const sample_candidate& each) { return !each.is_selected; });
  for (std::size_t index = 0; index < quotas.size(); ++index) {
    for (std::size_t value = 0; value < counts[index].size(); ++value) {
      if (std::abs(shortfall(index, value, size)) > 1 - rounding) {
        return false;
      }
    }
  }
  return true;
}

double rake(std::vector<sample_candidate>& people, std::span<const quota> quotas,
            std::span<const quota_cell> cells) {
  std::vector<double> cell_weights(cells.size());
  for (const auto& person : people) {
    cell_weights[person.cell] += person.weight;
  }
  std::vector<std::vector<double>> shares;
  std::ranges::transform(quotas, std::back_inserter(shares), &quota::shares);
  const auto [factors, largest_gap] = metrics::rake(cell_weights, cells, shares);
  for (auto& person : people) {
    person.weight *= factors[person.cell];
  }
  return largest_gap;
}

}  // namespace understudy::survey
