#pragma once

#include <concepts>
#include <optional>
#include <string>

#include "report/estimates.hpp"

namespace understudy::report {

// Numbers as people read them. An absent one is shown as "-".

/// To four decimal places.
std::string format_score(std::optional<double> value);
/// To two decimal places.
std::string format_mean(std::optional<double> value);
/// "63%".
std::string format_percent(std::optional<double> share);
/// "0.1400 to 0.1600".
std::string format_interval(const std::optional<interval>& ends);
/// The value, and in brackets its interval if it has one.
std::string with_interval(std::optional<double> value, const intervals& bounds,
                          std::string (*format)(std::optional<double>));
/// "0.012" or "< 0.0001". With the `name` "p ", "p = 0.012" or "p < 0.0001".
std::string format_p(double p, std::string_view name = "");

// For figures that a client has received as JSON.

std::string format_score(const std::same_as<json> auto& value) {
  return format_score(unless_null<double>(value));
}

std::string format_interval(const std::same_as<json> auto& ends) {
  return format_interval(unless_null<interval>(ends));
}

}  // namespace understudy::report
