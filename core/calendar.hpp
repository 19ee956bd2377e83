#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace understudy {

/// "2026-03-14"
std::string utc_date(std::chrono::system_clock::time_point time);

/// "2026-03-14T09:26:53.589Z", which sorts in time order as text.
std::string utc_timestamp(std::chrono::system_clock::time_point time);

/// Reads RFC 3339 in UTC ("2026-03-14T09:26:53Z") or HTTP's form ("Sat, 14 Mar 2026 09:26:53 GMT"), to the
/// second.
std::optional<std::chrono::sys_seconds> parse_utc_time(std::string_view text);

/// "45 s", "12 min", "3 h 20 min"
std::string format_duration(std::chrono::duration<double> length);

}  // namespace understudy
