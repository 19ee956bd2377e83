#pragma once

#include <array>

#include "gateway/pacing/rate_limits.hpp"
#include "gateway/pricing.hpp"

namespace understudy::gateway {

/// What a call takes from each meter, in the order of `meter`.
using meter_use = std::array<double, 4>;

/// Learns what a provider counts against its token limits.
class token_count {
public:
  meter_use expected(const demand& wanted) const;
  meter_use actual(const demand& wanted, const token_usage& usage) const;

  /// `counted` is all that the provider held against its token limit just after this call.
  void learn(const demand& wanted, const token_usage& usage, std::optional<double> counted);

private:
  /// Providers count the input and the output cap, the larger of those, the input and the real output, or the
  /// input alone. We go by the dearest of these that no report has ruled out.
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
