#pragma once

#include <deque>

#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// A rate limit that shows only in refusals. It holds calls to the rate that was let through, and then tries
/// for more: soon at first, and more slowly each time that the same limit is met again.
class blind_limit {
public:
  void start(clock::time_point now);
  /// `in_a_row` tells a limit from the odd refusal that any provider gives. `wait` is what it asked for.
  void refused(clock::time_point now, clock::time_point started, bool in_a_row, seconds wait);

  clock::time_point next_start() const { return next_start_; }

private:
  std::optional<double> ceiling(clock::time_point now) const;

  /// Of the last minute's calls that have not been refused.
  std::deque<clock::time_point> starts_;
  double let_through_per_second_ = 0;
  /// Odd refusals lower that figure, but not below this.
  double floor_per_second_ = 0;
  seconds period_{};
  /// When calls could go again.
  clock::time_point met_at_;
  seconds doubling_time_{};
  clock::time_point next_start_;
};

}  // namespace understudy::gateway
