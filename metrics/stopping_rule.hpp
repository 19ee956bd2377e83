#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/json_fwd.hpp"
#include "metrics/confidence_sequence.hpp"

namespace understudy::metrics {

struct stopping_design : sequence_design {
  /// How many means are followed, such as one for each concept.
  std::size_t candidates = 1;
  /// Whether candidates that are clearly behind another are ruled out, until one is left.
  bool seeks_leader = false;
  bool lowest_wins = false;
  /// The most chance that any candidate's interval ever misses its mean; and likewise that any difference's
  /// does, and so that a candidate is ruled out by one that is no better.
  double significance = 0.05;
  /// No look comes before this many people, unless that is everybody.
  std::size_t people_min = 1;
  /// The people at one look, over those at the look before.
  double growth = 1.2;
};

enum class stop_reason { leader, margin, whole_sample };

/// Decides when a sample is large enough. Call `add` for each of the people up to `next_look`, and then
/// `look`, until there is a `reason`. It holds sums for each pair of candidates, and nothing for each person.
class stopping_rule {
public:
  explicit stopping_rule(const stopping_design& design);

  /// How many people there will have been at the next look. The first is the earliest that could stop.
  std::size_t next_look() const { return look_after(people_); }
  /// How many looks it takes to reach everybody.
  std::size_t looks_max() const;
  /// `values` has one for each candidate, which is absent if the person gave none.
  void add(std::span<const std::optional<double>> values, double weight);
  void look();

  // The rest are as of the last look.

  std::size_t people() const { return people_; }
  /// Absent while it goes on.
  std::optional<stop_reason> reason() const;
  /// How many people there had been when it was ruled out, if it was.
  std::optional<std::size_t> ruled_out_at(std::size_t candidate) const;
  /// The candidates that are not ruled out, rising.
  std::vector<std::size_t> remaining() const;
  /// The best first. Those that were ruled out follow the others, the last to go first.
  std::vector<std::size_t> ranking() const;
  /// The farthest that an interval reaches from its mean, among the candidates that are not ruled out.
  double margin() const;

  const weighted_mean& sample(std::size_t candidate) const { return samples_.at(candidate); }
  /// The intervals of all the candidates hold together.
  std::pair<double, double> interval(std::size_t candidate, double significance) const;

  // For two candidates, `first` < `second`, as they were when either was ruled out. The tests and the
  // intervals of all the pairs hold together, by Bonferroni's correction.
  const sample_pair& samples(std::size_t first, std::size_t second) const {
    return pairs_.at(pair_index(first, second));
  }
  bool differ(std::size_t first, std::size_t second) const;
  std::pair<double, double> difference_interval(std::size_t first, std::size_t second,
                                                double significance) const;
  /// Before and after the correction.
  std::pair<double, double> p_values(std::size_t first, std::size_t second) const;

  /// With these a rule of the same design goes on exactly as this one would.
  json state() const;
  void restore(const json& state);

private:
  static std::size_t pair_index(std::size_t first, std::size_t second) {
    return second * (second - 1) / 2 + first;
  }
  std::size_t look_after(std::size_t people) const;
  std::size_t earliest_stop() const;
  double error_of_mean(double significance) const;
  double error_of_pair(double significance) const;
  double margin_of(const weighted_mean& sample) const;

  stopping_design design_;
  confidence_sequence sequence_;
  std::size_t first_look_;
  std::size_t people_ = 0;
  std::vector<weighted_mean> samples_;
  std::vector<sample_pair> pairs_;
  /// 0 for a candidate that remains.
  std::vector<std::size_t> ruled_out_at_;
};

}  // namespace understudy::metrics
