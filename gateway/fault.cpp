#include "gateway/fault.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

/// The parts of an error that tell its kind, wherever the provider put them.
struct complaint {
  int status = 0;
  /// Every code, type and quota name, in lower case, with spaces between.
  std::string codes;
  std::string parameter;
  std::string message;
  std::string lower_message;

  bool has_code(std::initializer_list<std::string_view> any) const {
    return std::ranges::any_of(any, [&](auto code) { return contains(codes, code); });
  }
  bool says(std::initializer_list<std::string_view> any) const {
    return std::ranges::any_of(any, [&](auto words) { return contains(lower_message, words); });
  }
};

const json& error_in(const json& body) {
  const auto& unwrapped = body.is_array() ? first_of(body) : body;
  const auto& in_choice = member(first_of(member(unwrapped, "choices")), "error");
  if (!member(unwrapped, "error").is_null()) {
    return member(unwrapped, "error");
  }
  return in_choice.is_null() ? unwrapped : in_choice;
}

/// The status that an error inside a 200 stands for.
int inner_status(const json& error, const complaint& found) {
  if (const auto code = count_at(error, "code").value_or(0); code >= 400 && code < 600) {
    return static_cast<int>(code);
  }
  if (found.has_code({"rate_limit"})) {
    return 429;
  }
  if (found.has_code({"invalid_request", "request_too_large"})) {
    return 400;
  }
  if (found.has_code({"authentication_error", "permission_error"})) {
    return 401;
  }
  if (found.has_code({"not_found_error"})) {
    return 404;
  }
  return found.has_code({"overloaded"}) ? 529 : 500;
}

complaint read_complaint(int status, const json& error) {
  complaint found;
  const auto& details = member(error, "details");
  found.codes = fmt::format("{} {} {} {} {}", text_at(error, "code"), text_at(error, "type"),
                            text_at(member(error, "metadata"), "error_type"), text_at(details, "error_code"),
                            text_at(member(error, "innererror"), "code"));
  found.codes += ' ' + text_at(member(error, "metadata"), "limit_source");
  for (const auto& detail : details) {
    found.codes += ' ' + text_at(detail, "reason");
    for (const auto& violation : member(detail, "violations")) {
      found.codes += ' ' + text_at(violation, "quotaId");
    }
  }
  found.codes = ascii_lower(found.codes);
  found.parameter = text_at(error, "param");
  found.message = error.is_string() ? error.get<std::string>() : text_at(error, "message");
  found.lower_message = ascii_lower(found.message);
  found.status = status / 100 == 2 ? inner_status(error, found) : status;
  return found;
}

bool is_out_of_credit(const complaint& found) {
  // Gemini's per-minute 429 reads like OpenAI's empty account, so that wording must not count.
  return found.status == 402 ||
         found.has_code(
             {"insufficient_quota", "credit_balance", "spend_limit", "usage_limit", "billing", "perday"}) ||
         (found.status == 400 && found.says({"credit balance is too low", "reached your specified"})) ||
         (found.status == 403 && found.says({"key limit exceeded"})) ||
         (found.status == 429 && found.says({"free-models-per-day"}));
}

bool can_never_fit(const complaint& found) {
  static const RE2 figures{R"(limit:? (\d+),.*requested:? (\d+))"};
  std::int64_t limit = 0;
  std::int64_t requested = 0;
  return RE2::PartialMatch(found.lower_message, figures, &limit, &requested) && requested > limit;
}

bool is_about_the_prompt(const complaint& found) {
  return found.has_code(
             {"context_length", "exceed_context_size", "content_filter", "content_policy", "moderation"}) ||
         found.says({"prompt is too long", "maximum context length", "flagged", "jinja exception",
                     "[json.exception", "roles must alternate"});
}

bool is_about_a_setting(const complaint& found) {
  return found.has_code(
             {"unsupported_parameter", "unsupported_value", "unknown_parameter", "model_not_found"}) ||
         found.says(
             {"not a valid model", "temperature", "reasoning_effort", "unrecognized request argument"}) ||
         found.parameter == "model" || found.parameter.starts_with("max_");
}

fault::kind kind_of(const complaint& found, bool has_retry_after) {
  using enum fault::kind;
  // OpenRouter holds credit back for the calls in flight. That passes, unless one call alone needs too much.
  if (found.has_code({"openrouter_in_flight_budget"}) && has_retry_after) {
    return rate_limited;
  }
  if (is_out_of_credit(found)) {
    return credit;
  }
  if (is_about_the_prompt(found)) {
    return rejected;
  }
  switch (found.status) {
    case 400:
    case 422:
      if (found.has_code({"api_key_invalid"}) || found.says({"api key not valid", "valid api key"})) {
        return credentials;
      }
      return is_about_a_setting(found) ? misconfigured : rejected;
    case 401:
    case 403:
      return credentials;
    case 408:
    case 409:
      return failed;
    case 413:
      return rejected;
    case 429:
      return can_never_fit(found) ? rejected : rate_limited;
    case 502:
    case 503:
    case 529:
      return overloaded;
    default:
      if (found.status < 500) {
        return misconfigured;
      }
      return found.says({"context size has been exceeded"}) ? crowded : failed;
  }
}

/// Azure bills for a call that it times out or filters, and proxies pass its errors on.
bool may_be_billed(int status, const complaint& found) {
  if (status == 408 || (status == 400 && found.has_code({"content_filter", "responsibleaipolicy"}))) {
    return true;
  }
  return (status < 300 || status >= 500) && status != 503 && status != 529;
}

std::string describe(const http_response& response, const complaint& found) {
  if (response.status / 100 == 3) {
    return fmt::format(
        "HTTP {}: redirected to {}. Keys never follow a redirect; put the final address in base_url",
        response.status, header_value(response.headers, "location"));
  }
  if (!found.message.empty()) {
    return fmt::format("HTTP {}: {}", found.status, found.message);
  }
  if (response.ok()) {
    return "the reply holds no answer";
  }
  const auto body = trim(response.body);
  return fmt::format("HTTP {}{}", response.status,
                     body.empty() || body.starts_with('<') ? "" : ": " + valid_utf8(body));
}

}  // namespace

fault classify(const http_response& response, const json& body) {
  const auto& error = error_in(body);
  const auto found = read_complaint(response.status, error);
  const auto wait = read_retry_after(response.headers, error);
  return {kind_of(found, wait.has_value()), describe(response, found), may_be_billed(response.status, found),
          wait, limits_in_error(error)};
}

}  // namespace understudy::gateway
