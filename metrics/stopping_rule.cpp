#include "metrics/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/json.hpp"

namespace understudy::metrics {
namespace {

/// A smaller wave would leave most of a provider's room unused.
constexpr std::size_t wave_min = 25;

}  // namespace

UNDERSTUDY_JSON_MEMBERS(sample_pair, first, second, overlap)

stopping_rule::stopping_rule(const stopping_design& design)
    : design_{design},
      sequence_{design},
      first_look_{std::min(design.people_min, design.people)},
      samples_(design.candidates),
      pairs_(pair_index(0, design.candidates)),
      ruled_out_at_(design.candidates) {
  first_look_ = earliest_stop();
}

std::size_t stopping_rule::look_after(std::size_t people) const {
  const auto grown = static_cast<std::size_t>(std::llround(static_cast<double>(people) * design_.growth));
  return people == 0 ? first_look_ : std::min(std::max(grown, people + wave_min), design_.people);
}

// It tries values that never vary: in the middle of the range for a margin, and at its two ends for a leader.
std::size_t stopping_rule::earliest_stop() const {
  weighted_mean middle;
  sample_pair ends;
  for (auto people = first_look_;; people = look_after(people)) {
    while (middle.count() < people) {
      middle.add(std::midpoint(design_.lowest, design_.highest), 1);
      ends.first.add(design_.highest, 1);
      ends.second.add(design_.lowest, 1);
      ends.overlap.add(design_.highest, 1, design_.lowest, 1);
    }
    if (people == design_.people || (design_.margin && margin_of(middle) <= design_.margin.value()) ||
        (design_.seeks_leader && sequence_.differ(ends, error_of_pair(design_.significance)))) {
      return people;
    }
  }
}

std::size_t stopping_rule::looks_max() const {
  std::size_t looks = 0;
  for (std::size_t people = 0; people < design_.people; people = look_after(people)) {
    ++looks;
  }
  return looks;
}

double stopping_rule::error_of_mean(double significance) const {
  return significance / static_cast<double>(samples_.size());
}

double stopping_rule::error_of_pair(double significance) const {
  return significance / static_cast<double>(pairs_.size());
}

std::vector<std::size_t> stopping_rule::remaining() const {
  std::vector<std::size_t> candidates(samples_.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  std::erase_if(candidates, [&](std::size_t each) { return ruled_out_at_[each] > 0; });
  return candidates;
}

void stopping_rule::add(std::span<const std::optional<double>> values, double weight) {
  for (std::size_t second = 0; second < values.size(); ++second) {
    const auto& value = values[second];
    if (!value) {
      continue;
    }
    samples_[second].add(*value, weight);
    for (std::size_t first = 0; first < second && ruled_out_at_[second] == 0; ++first) {
      if (const auto& other = values[first]; other && ruled_out_at_[first] == 0) {
        pairs_[pair_index(first, second)].overlap.add(*other, weight, *value, weight);
      }
    }
  }
}

// A candidate goes only for one whose own mean is better, so the best of them always remains.
void stopping_rule::look() {
  people_ = next_look();
  const auto candidates = remaining();
  for (const auto second : candidates) {
    for (auto first = candidates.begin(); *first < second; ++first) {
      auto& pair = pairs_[pair_index(*first, second)];
      pair.first = samples_[*first];
      pair.second = samples_[second];
      if (design_.seeks_leader && differ(*first, second)) {
        const bool first_wins = (pair.first.mean() > pair.second.mean()) != design_.lowest_wins;
        ruled_out_at_[first_wins ? second : *first] = people_;
      }
    }
  }
}

std::optional<stop_reason> stopping_rule::reason() const {
  if (design_.seeks_leader && remaining().size() == 1) {
    return stop_reason::leader;
  }
  if (design_.margin && margin() <= design_.margin.value()) {
    return stop_reason::margin;
  }
  return people_ == design_.people ? std::optional{stop_reason::whole_sample} : std::nullopt;
}

std::optional<std::size_t> stopping_rule::ruled_out_at(std::size_t candidate) const {
  const auto people = ruled_out_at_.at(candidate);
  return people > 0 ? std::optional{people} : std::nullopt;
}

std::vector<std::size_t> stopping_rule::ranking() const {
  std::vector<std::size_t> order(samples_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t each) {
    const auto& own = samples_[each];
    return std::tuple{own.count() == 0, ruled_out_at_[each] > 0, people_ - ruled_out_at_[each],
                      design_.lowest_wins ? own.mean() : -own.mean(), each};
  });
  return order;
}

double stopping_rule::margin_of(const weighted_mean& sample) const {
  const auto [low, high] = sequence_.interval(sample, error_of_mean(design_.significance));
  return sample.count() == 0 ? high - low : std::max(sample.mean() - low, high - sample.mean());
}

double stopping_rule::margin() const {
  double widest = 0;
  for (const auto candidate : remaining()) {
    widest = std::max(widest, margin_of(samples_[candidate]));
  }
  return widest;
}

std::pair<double, double> stopping_rule::interval(std::size_t candidate, double significance) const {
  return sequence_.interval(sample(candidate), error_of_mean(significance));
}

bool stopping_rule::differ(std::size_t first, std::size_t second) const {
  return sequence_.differ(samples(first, second), error_of_pair(design_.significance));
}

std::pair<double, double> stopping_rule::difference_interval(std::size_t first, std::size_t second,
                                                             double significance) const {
  return sequence_.difference_interval(samples(first, second), error_of_pair(significance));
}

std::pair<double, double> stopping_rule::p_values(std::size_t first, std::size_t second) const {
  const auto p = sequence_.p_value(samples(first, second));
  return {p, std::min(p * static_cast<double>(pairs_.size()), 1.0)};
}

json stopping_rule::state() const {
  return {{"people", people_}, {"samples", samples_}, {"pairs", pairs_}, {"ruled_out_at", ruled_out_at_}};
}

void stopping_rule::restore(const json& state) {
  state.at("people").get_to(people_);
  state.at("samples").get_to(samples_);
  state.at("pairs").get_to(pairs_);
  state.at("ruled_out_at").get_to(ruled_out_at_);
}

}  // namespace understudy::metrics
