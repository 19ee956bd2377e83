#include "gateway/pacing/rate_limits.hpp"

#include <fmt/compile.h>
#include <re2/re2.h>

#include <charconv>
#include <map>

#include "core/calendar.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

std::optional<double> number_in(std::string_view text) {
  double value = -1;
  const auto* const end = text.data() + text.size();
  const bool is_whole = std::from_chars(text.data(), end, value).ptr == end;
  return is_whole && value >= 0 && value < 1e15 ? std::optional{value} : std::nullopt;
}

/// "12ms", "6m0s", "45.83s", or a bare number of seconds.
std::optional<seconds> duration_in(std::string_view text) {
  static const RE2 part{R"(([0-9]+\.?[0-9]*)(ms|s|m|h|))"};
  re2::StringPiece rest{text.data(), text.size()};
  double total = 0;
  double count = 0;
  for (std::string unit; RE2::Consume(&rest, part, &count, &unit);) {
    static const std::map<std::string, double> seconds_in{
        {"ms", 1e-3}, {"s", 1}, {"", 1}, {"m", 60}, {"h", 3600}};
    total += count * seconds_in.at(unit);
  }
  // A larger figure is a Unix timestamp, not a duration.
  return rest.empty() && total > 0 && total < 1e7 ? std::optional{seconds{total}} : std::nullopt;
}

std::optional<seconds> wait_in_headers(const http_headers& headers) {
  if (const auto milliseconds = duration_in(header_value(headers, "retry-after-ms"))) {
    return *milliseconds / 1000;
  }
  const auto text = header_value(headers, "retry-after");
  if (const auto until = parse_utc_time(text)) {
    // Prefer the provider's Date header, since our clock may differ from the provider's.
    const auto now = parse_utc_time(header_value(headers, "date"));
    const auto wait = *until - now.value_or(floor<std::chrono::seconds>(std::chrono::system_clock::now()));
    return wait.count() > 0 ? std::optional<seconds>{std::min<seconds>(wait, std::chrono::days{1})}
                            : std::nullopt;
  }
  return duration_in(text);
}

std::optional<seconds> wait_in_error(const json& error) {
  for (const auto& detail : member(error, "details")) {
    if (const auto wait = duration_in(text_at(detail, "retryDelay"))) {
      return wait;
    }
  }
  static const RE2 advice{R"(try again in ([0-9][0-9.hms]*s)\b)"};
  std::string length;
  return RE2::PartialMatch(text_at(error, "message"), advice, &length) ? duration_in(length) : std::nullopt;
}

}  // namespace

std::vector<limit_report> limits_in_headers(const http_headers& headers) {
  std::vector<limit_report> reports;
  const auto add_openai = [&](meter counts, std::string_view suffix) {
    const auto value = [&](std::string_view part) {
      return header_value(headers, fmt::format(FMT_COMPILE("x-ratelimit-{}{}"), part, suffix));
    };
    const auto limit = number_in(value("limit"));
    if (limit > 0) {
      reports.push_back({counts, *limit, number_in(value("remaining")), duration_in(value("reset"))});
    }
    return limit > 0;
  };
  // Anthropic's limits are always for a minute, and its other figures are too coarse to use.
  const auto add_anthropic = [&](meter counts, std::string_view name) {
    const auto limit =
        number_in(header_value(headers, fmt::format(FMT_COMPILE("anthropic-ratelimit-{}-limit"), name)));
    if (limit > 0) {
      reports.push_back({counts, *limit});
    }
    return limit > 0;
  };

  std::ignore = add_openai(meter::requests, "-requests") || add_anthropic(meter::requests, "requests") ||
                add_openai(meter::requests, "");
  add_anthropic(meter::output_tokens, "output-tokens");
  std::ignore = add_openai(meter::tokens, "-tokens") || add_anthropic(meter::input_tokens, "input-tokens") ||
                add_anthropic(meter::tokens, "tokens");
  return reports;
}

std::vector<limit_report> limits_in_error(const json& error) {
  std::vector<limit_report> reports;
  static const RE2 openai_limit{R"((requests|tokens) per min[^:]*: Limit:? ([1-9][0-9]*))"};
  std::string counted;
  if (double limit = 0; RE2::PartialMatch(text_at(error, "message"), openai_limit, &counted, &limit)) {
    reports.push_back({counted == "requests" ? meter::requests : meter::tokens, limit});
  }
  for (const auto& detail : member(error, "details")) {
    for (const auto& violation : member(detail, "violations")) {
      const auto quota = text_at(violation, "quotaId");
      if (const auto limit = number_in(text_at(violation, "quotaValue"));
          limit > 0 && contains(quota, "PerMinute")) {
        reports.push_back({contains(quota, "Tokens") ? meter::input_tokens : meter::requests, *limit});
      }
    }
  }
  return reports;
}

std::optional<clock::duration> read_retry_after(const http_headers& headers, const json& error) {
  auto wait = wait_in_headers(headers);
  wait = wait ? wait : wait_in_error(error);
  return wait ? std::optional{std::chrono::ceil<clock::duration>(*wait)} : std::nullopt;
}

}  // namespace understudy::gateway
