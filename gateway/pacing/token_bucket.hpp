#pragma once

#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// A token bucket that spreads calls evenly under one of a model's rate limits. It delays nothing until a
/// rate is known.
class token_bucket {
public:
  void configure(std::optional<double> per_minute);
  void update_from_headers(clock::time_point now, const limit_report& report);
  void update_from_refusal(clock::time_point now, const limit_report& report);
  /// Uses less of a limit that the provider found exhausted: our count is low, or the API key is shared.
  void reduce_share(clock::time_point now);

  /// A negative amount returns what was not used.
  void spend(clock::time_point now, double amount);
  /// The time at which the bucket will have refilled all that was spent.
  clock::time_point next_start() const;

  std::optional<double> per_second() const;

private:
  /// Leaves a margin for calls that arrive closer together than they were sent.
  static constexpr double share_max = 0.98;

  void refill_until(clock::time_point now);
  seconds period() const;

  std::optional<double> configured_per_second_;
  std::optional<double> refused_per_second_;
  clock::time_point refused_at_;

  double limit_ = 0;
  double most_remaining_ = 0;
  seconds longest_reset_{};
  bool refills_within_a_minute_ = false;

  double share_ = share_max;
  double debt_ = 0;
  clock::time_point as_of_;
};

}  // namespace understudy::gateway
