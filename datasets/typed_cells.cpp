#include "datasets/typed_cells.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

namespace understudy::datasets {
namespace {

constexpr double first_second_of_year_1 = -62'135'596'800;
constexpr double last_second_of_year_9999 = 253'402'300'799;

}  // namespace

std::string number_text(double number) {
  return number == 0 ? "0" : fmt::format("{:.15G}", number);
}

std::string date_text(double unix_seconds) {
  if (std::isnan(unix_seconds) || unix_seconds < first_second_of_year_1 ||
      unix_seconds > last_second_of_year_9999) {
    return {};
  }
  const std::chrono::sys_seconds time{std::chrono::seconds{std::llround(unix_seconds)}};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{midnight};
  const auto day = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                               static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  const auto seconds = static_cast<double>((time - midnight).count());
  return fmt::format("{}{}{}", day, seconds == 0 ? "" : "T", seconds == 0 ? "" : duration_text(seconds));
}

std::string duration_text(double seconds) {
  if (std::isnan(seconds) || seconds < 0 || seconds > last_second_of_year_9999) {
    return {};
  }
  const auto whole = std::llround(seconds);
  return fmt::format("{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace understudy::datasets
