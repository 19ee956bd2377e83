#include "datasets/times.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <string>

#include "core/case_folding.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

namespace chrono = std::chrono;

/// 0 for a part that was left out.
int part_value(std::string_view digits) {
  return static_cast<int>(parse_number(digits).value_or(0));
}

std::optional<moment> make_date(std::string_view year, int month, int day) {
  int full_year = part_value(year);
  if (year.size() == 2) {
    full_year += full_year < 69 ? 2000 : 1900;  // As in POSIX.
  }
  const auto date = chrono::year{full_year} / month / day;
  return date.ok() && full_year >= 1900 ? std::optional<moment>{chrono::sys_days{date}} : std::nullopt;
}

/// From 1 to 12, or 13 for an unknown name.
int month_number(std::string_view name) {
  static constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                           "may",       "june",     "july",     "august",
                                                           "september", "october",  "november", "december"};
  const auto match = std::ranges::find_if(months, [&](auto month) { return month.starts_with(name); });
  return static_cast<int>(match - months.begin()) + 1;
}

std::optional<moment> parse_date(std::string_view text, date_order order) {
  static const RE2 year_first{R"((\d{4})[-/. 年] ?(\d\d?)[-/. 月] ?(\d\d?)[.日]?)"};
  static const RE2 compact{R"(((?:19|20)\d\d)(\d\d)(\d\d))"};
  static const RE2 amazon{R"((\d\d?) (\d\d?), (\d{4}))"};
  static const RE2 day_then_name{R"((\d\d?)(?:st|nd|rd|th)?[-./ ]*([a-z]{3,9})[-./, ]*(\d{4}|\d\d))"};
  static const RE2 name_then_day{R"(([a-z]{3,9})[-./ ]+(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{4}))"};
  static const RE2 any_order{R"((\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d))"};
  std::string year;
  std::string month;
  std::string day;
  if (RE2::FullMatch(text, day_then_name, &day, &month, &year) ||
      RE2::FullMatch(text, name_then_day, &month, &day, &year)) {
    return make_date(year, month_number(month), part_value(day));
  }
  if (RE2::FullMatch(text, year_first, &year, &month, &day) ||
      RE2::FullMatch(text, compact, &year, &month, &day) ||
      RE2::FullMatch(text, amazon, &month, &day, &year) ||
      (order == date_order::day_first && RE2::FullMatch(text, any_order, &day, &month, &year)) ||
      (order == date_order::month_first && RE2::FullMatch(text, any_order, &month, &day, &year)) ||
      (order == date_order::year_first && RE2::FullMatch(text, any_order, &year, &month, &day) &&
       day.size() == 2)) {
    return make_date(year, part_value(month), part_value(day));
  }
  return std::nullopt;
}

/// The time since midnight in UTC, which a zone can make negative.
std::optional<chrono::milliseconds> parse_clock(std::string_view text) {
  static const RE2 pattern{R"((\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\.?)?)"
                           R"( ?(?:z|utc|gmt)? ?(?:([-+])(\d\d?):?(\d\d)?)?)"};
  std::string hour;
  std::string minute;
  std::string second;
  std::string half;
  std::string sign;
  std::string zone_hour;
  std::string zone_minute;
  if (!RE2::FullMatch(text, pattern, &hour, &minute, &second, &half, &sign, &zone_hour, &zone_minute) ||
      part_value(hour) > (half.empty() ? 24 : 12) || part_value(minute) > 59 || part_value(second) > 60) {
    return std::nullopt;
  }
  const int afternoon = half == "p" ? 12 : 0;
  const chrono::hours hours{half.empty() ? part_value(hour) : part_value(hour) % 12 + afternoon};
  const auto zone = chrono::hours{part_value(zone_hour)} + chrono::minutes{part_value(zone_minute)};
  return hours + chrono::minutes{part_value(minute)} - (sign == "-" ? -zone : zone) +
         chrono::milliseconds{std::llround(parse_number(second).value_or(0) * 1000)};
}

/// In lower case, and with the rarer spellings changed for those that the patterns know.
std::string normalised(std::string_view cell) {
  using rule = std::pair<const char*, const char*>;
  static const auto rules = [] {
    std::deque<std::pair<RE2, const char*>> compiled;
    for (const auto& [pattern, replacement] : {
             rule{R"( ?\([^()]*\) ?)", " "},  // A weekday, or the name of a zone.
             rule{R"((\d)時 ?(\d\d)分?(?:(\d\d)秒)?)", R"(\1:\2:\3)"},
             rule{R"(日(\d|午))", R"(日 \1)"},
             rule{R"(午前 ?(.*))", R"(\1 am)"},
             rule{R"(午後 ?(.*))", R"(\1 pm)"},
             rule{R"(\bjst\b)", "+09:00"},
             rule{R"(^(.*[a-z] +\d\d?) (\d\d?:.*) (\d{4})$)",
                  R"(\1 \3 \2)"},  // The year comes last in ctime.
             rule{R"(^((?:19|20)\d{6})t?(\d\d)(\d\d)(\d\d))", R"(\1 \2:\3:\4)"},
         }) {
      compiled.emplace_back(pattern, replacement);
    }
    return compiled;
  }();
  auto text = fold_case(cell);
  for (const auto& [pattern, replacement] : rules) {
    RE2::Replace(&text, pattern, replacement);
  }
  return std::string{trim(text)};
}

std::optional<moment> parse_date_and_clock(std::string_view text, date_order order) {
  static const RE2 parts{R"((?:reviewed .*on |(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?)"
                         R"((.*?)(?:(?:t|,? +(?:at )?)(\d\d?:.*))?)"};
  std::string date;
  std::string clock;
  RE2::FullMatch(text, parts, &date, &clock);
  const auto midnight = parse_date(date, order);
  const auto since_midnight = clock.empty() ? chrono::milliseconds{0} : parse_clock(clock);
  return midnight && since_midnight ? std::optional{*midnight + *since_midnight} : std::nullopt;
}

/// The number's size tells its unit: each covers the years from 1973 to beyond 2100.
std::optional<moment> from_count(double count) {
  const auto after = [](moment start, double milliseconds) {
    return start + chrono::milliseconds{std::llround(milliseconds)};
  };
  if (count >= 0 && count < 1e5) {
    constexpr chrono::sys_days spreadsheet_epoch = chrono::year{1899} / 12 / 30;
    return after(spreadsheet_epoch, count * 86'400'000);
  }
  const bool is_date_and_clock = count >= 19e12 && count < 21e12;  // As in 20240131093000.
  if (count < 1e8 || count >= 1e19 || is_date_and_clock) {
    return std::nullopt;
  }
  auto milliseconds = count * 1000;
  while (milliseconds >= 1e14) {
    milliseconds /= 1000;
  }
  return after(moment{}, milliseconds);
}

}  // namespace

bool needs_date_order(std::string_view cell) {
  static const RE2 pattern{R"(^(?:[[:alpha:]]+[., ]+)?\d\d?[-/.] ?\d\d?[-/.])"};
  return RE2::PartialMatch(fold_case(cell), pattern);
}

std::optional<moment> parse_time(std::string_view cell, date_order order) {
  static const RE2 grouped{R"(\d{1,3}(?:[,. '’\x{A0}\x{202F}]\d{3})+)"};
  static const RE2 not_a_digit{R"(\D)"};
  static const RE2 rounded{R"(\d(?:[.,]\d{0,5})?E\+\d+)"};  // All that a spreadsheet keeps of a long number.
  const bool is_digits = std::ranges::all_of(cell, [](char c) { return c >= '0' && c <= '9'; });
  std::string number{cell};
  if (!is_digits && RE2::FullMatch(cell, rounded)) {
    return std::nullopt;
  }
  if (!is_digits && RE2::FullMatch(cell, grouped)) {
    RE2::GlobalReplace(&number, not_a_digit, "");
  }
  const auto count = parse_number(number);
  auto time = count ? from_count(*count) : std::nullopt;
  time = time ? time : parse_date_and_clock(fold_case(cell), order);
  return time ? time : parse_date_and_clock(normalised(cell), order);
}

}  // namespace understudy::datasets
