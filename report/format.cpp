#include "report/format.hpp"

#include <fmt/format.h>

namespace understudy::report {

std::string format_score(std::optional<double> value) {
  return value ? fmt::format("{:.4f}", *value) : "-";
}

std::string format_mean(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", *value) : "-";
}

std::string format_percent(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "-";
}

std::string format_interval(const std::optional<interval>& ends) {
  return ends ? format_score(ends->first) + " to " + format_score(ends->second) : "-";
}

std::string with_interval(std::optional<double> value, const intervals& bounds,
                          std::string (*format)(std::optional<double>)) {
  const auto& ends = bounds.shown();
  return format(value) + (ends ? fmt::format(" ({} to {})", format(ends->first), format(ends->second)) : "");
}

std::string format_p(double p, std::string_view name) {
  constexpr double least_shown = 1e-4;
  if (p < least_shown) {
    return fmt::format("{}< {}", name, least_shown);
  }
  return fmt::format("{}{}{:.2g}", name, name.empty() ? "" : "= ", p);
}

}  // namespace understudy::report
