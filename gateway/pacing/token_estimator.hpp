#pragma once

#include <array>

#include "gateway/billing/pricing.hpp"
#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// What a call takes from each meter, in the order of `meter`.
using meter_use = std::array<double, 4>;

/// Estimates how much of each rate limit a call uses, and learns from replies how the provider counts.
class token_estimator {
public:
  meter_use expected(const demand& demand) const;
  meter_use actual(const demand& demand, const token_usage& usage) const;

  /// `counted` is how much of its token limit the provider reported as used just after this call.
  void learn(const demand& demand, const token_usage& usage, std::optional<double> counted);

private:
  /// Providers count input + output cap, the larger of the two, input + actual output, or input alone. We use
  /// the highest of these that no report has ruled out.
  using formulas = std::array<double, 4>;
  static formulas by_each_formula(double input, double output, double output_cap);
  meter_use use_of(double input, double uncached_input, double output, double output_cap) const;

  std::array<bool, 4> ruled_out_{};
  double calls_ = 0;
  double input_per_guess_ = 1;
  double uncached_share_ = 1;
  double share_of_cap_ = 1;
};

}  // namespace understudy::gateway
