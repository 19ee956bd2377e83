#pragma once

#include <deque>

#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// Infers a rate limit that the provider does not state from its 429s. It keeps calls to the rate that was
/// accepted, then probes for more: soon at first, and later each time that it meets the same limit.
class inferred_rate_limit {
public:
  void start(clock::time_point now);
  /// `in_a_row` distinguishes a limit from an occasional 429. `wait` is the Retry-After.
  void refused(clock::time_point now, clock::time_point started, bool in_a_row, seconds wait);

  clock::time_point next_start() const { return next_start_; }

private:
  std::optional<double> ceiling(clock::time_point now) const;

  /// The start times of the last minute's calls that were not refused.
  std::deque<clock::time_point> starts_;
  double accepted_per_second_ = 0;
  /// Occasional 429s lower the accepted rate, but not below this.
  double floor_per_second_ = 0;
  seconds period_{};
  /// When the wait after the last 429 ends.
  clock::time_point blocked_until_;
  seconds doubling_time_{};
  clock::time_point next_start_;
};

}  // namespace understudy::gateway
