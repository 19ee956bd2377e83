#pragma once

#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// One of a model's rate limits, spent evenly. Until a rate is known it holds nothing back.
class allowance {
public:
  void configure(std::optional<double> per_minute);
  void hear_in_headers(clock::time_point now, const limit_report& report);
  void hear_in_refusal(clock::time_point now, const limit_report& report);
  /// The provider has found it used up, so our count must be a little low, or somebody shares the key.
  void ease_off(clock::time_point now);

  /// A negative amount gives back what was not used after all.
  void spend(clock::time_point now, double amount);
  /// When all that was spent will have been earned.
  clock::time_point next_start() const;

  std::optional<double> per_second() const;

private:
  /// Leaves room for calls that bunch up on their way.
  static constexpr double share_max = 0.98;

  void earn_until(clock::time_point now);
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
