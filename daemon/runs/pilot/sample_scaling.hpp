#pragma once

#include <array>
#include <cmath>

#include "daemon/runs/pilot/calibration.hpp"
#include "metrics/ratio.hpp"
#include "metrics/statistics.hpp"

namespace understudy::daemon {

/// Corrects the forecast for a group by a random sample of its members, whose real calls are known. So it
/// allows for whatever a dry run cannot foresee, such as screening, repairs and the prompt cache.
class sample_scaling {
public:
  /// `before` holds the totals before the group.
  explicit sample_scaling(gateway::forecast before) : before_{std::move(before)} {}

  void add_sampled_member(const gateway::forecast& predicted, const gateway::forecast& real) {
    for (std::size_t i = 0; i < measures.size(); ++i) {
      ratios_.at(i).add(predicted.*measures.at(i), real.*measures.at(i));
    }
  }

  bool has_sample() const { return ratios_.front().count() > 1; }
  /// For a group that has no sample, but is like one that has, as a panel's later waves are like its first.
  void borrow_sample(const sample_scaling& alike) { ratios_ = alike.ratios_; }

  void count_other_member(bool has_new_calls) { others_ += has_new_calls ? 1 : 0; }

  /// Moves what the group has added to `totals` to their side's end of its interval.
  void apply(gateway::forecast& totals) const {
    for (std::size_t i = 0; i < measures.size() && has_sample(); ++i) {
      const auto& sample = ratios_.at(i);
      const bool is_time = measures.at(i) == &gateway::forecast::busy_seconds;
      auto margin = sample.margin(is_time ? time_level : metrics::default_level, others_);
      if (is_time) {
        // The pace has its own margin already, and the two errors are independent.
        margin = std::exp(std::hypot(std::log(margin), std::log(pace_margin))) / pace_margin;
      }
      const auto factor =
          sample.ratio() * (totals.side == gateway::estimate_bound::low ? 1 / margin : margin);
      auto& total = totals.*measures.at(i);
      const auto earlier = before_.*measures.at(i);
      total = earlier + (total - earlier) * factor;
    }
  }

private:
  /// Lower than for money, since a wait that is a little longer than quoted pauses no run.
  static constexpr double time_level = 0.9;
  static constexpr std::array measures{&gateway::forecast::calls,        &gateway::forecast::texts_to_embed,
                                       &gateway::forecast::input_tokens, &gateway::forecast::output_tokens,
                                       &gateway::forecast::cost_usd,     &gateway::forecast::busy_seconds};

  gateway::forecast before_;
  std::array<metrics::ratio_estimator, measures.size()> ratios_;
  double others_ = 0;
};

}  // namespace understudy::daemon
