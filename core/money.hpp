#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "core/json_fwd.hpp"

namespace understudy {

/// US dollars in whole picodollars, which is fine enough to hold any published price of one token exactly.
/// Arithmetic saturates, so that a huge figure from a provider cannot overflow into a negative cost.
struct money {
  /// The most that a budget may be. The integer holds nine times as much.
  static constexpr double usd_max = 1e6;

  std::int64_t picousd = 0;

  static money from_usd(double usd);
  double usd() const { return static_cast<double>(picousd) / 1e12; }

  money& operator+=(money other);
  money& operator-=(money other) { return *this += -other; }
  money operator-() const { return {-picousd}; }
  friend money operator+(money left, money right) { return left += right; }
  friend money operator-(money left, money right) { return left -= right; }
  money operator*(std::int64_t count) const;
  auto operator<=>(const money&) const = default;
};

/// Stored as picodollars.
void to_json(json& out, money sum);
void from_json(const json& in, money& sum);

/// "$12.30", and small sums to three significant digits: "$0.00417".
std::string format_usd(double usd);

}  // namespace understudy
