#include "gateway/dialects/fault.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

/// The parts of a provider's error that determine its kind, from wherever that provider puts them.
struct provider_error {
  int status = 0;
  /// Every code, type and quota name, in lower case, with spaces between.
  std::string codes;
  std::string parameter;
  std::string message;
  std::string lower_message;

  bool has_code(std::initializer_list<std::string_view> any) const {
    return std::ranges::any_of(any, [&](auto code) { return contains(codes, code); });
  }
  bool mentions(std::initializer_list<std::string_view> any) const {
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
int inner_status(const json& error_json, const provider_error& error) {
  if (const auto code = count_at(error_json, "code").value_or(0); code >= 400 && code < 600) {
    return static_cast<int>(code);
  }
  if (error.has_code({"rate_limit"})) {
    return 429;
  }
  if (error.has_code({"invalid_request", "request_too_large"})) {
    return 400;
  }
  if (error.has_code({"authentication_error", "permission_error"})) {
    return 401;
  }
  if (error.has_code({"not_found_error"})) {
    return 404;
  }
  return error.has_code({"overloaded"}) ? 529 : 500;
}

provider_error read_provider_error(int status, const json& error_json) {
  provider_error error;
  const auto& details = member(error_json, "details");
  error.codes =
      fmt::format("{} {} {} {} {}", text_at(error_json, "code"), text_at(error_json, "type"),
                  text_at(member(error_json, "metadata"), "error_type"), text_at(details, "error_code"),
                  text_at(member(error_json, "innererror"), "code"));
  error.codes += ' ' + text_at(member(error_json, "metadata"), "limit_source");
  for (const auto& detail : details) {
    error.codes += ' ' + text_at(detail, "reason");
    for (const auto& violation : member(detail, "violations")) {
      error.codes += ' ' + text_at(violation, "quotaId");
    }
  }
  error.codes = ascii_lower(error.codes);
  error.parameter = text_at(error_json, "param");
  error.message = error_json.is_string() ? error_json.get<std::string>() : text_at(error_json, "message");
  error.lower_message = ascii_lower(error.message);
  error.status = status / 100 == 2 ? inner_status(error_json, error) : status;
  return error;
}

bool is_out_of_credit(const provider_error& error) {
  // Gemini's per-minute 429 reads like OpenAI's empty account, so that wording must not count.
  return error.status == 402 ||
         error.has_code(
             {"insufficient_quota", "credit_balance", "spend_limit", "usage_limit", "billing", "perday"}) ||
         (error.status == 400 && error.mentions({"credit balance is too low", "reached your specified"})) ||
         (error.status == 403 && error.mentions({"key limit exceeded"})) ||
         (error.status == 429 && error.mentions({"free-models-per-day"}));
}

bool can_never_fit(const provider_error& error) {
  static const RE2 figures{R"(limit:? (\d+),.*requested:? (\d+))"};
  std::int64_t limit = 0;
  std::int64_t requested = 0;
  return RE2::PartialMatch(error.lower_message, figures, &limit, &requested) && requested > limit;
}

bool is_about_the_prompt(const provider_error& error) {
  return error.has_code(
             {"context_length", "exceed_context_size", "content_filter", "content_policy", "moderation"}) ||
         error.mentions({"prompt is too long", "maximum context length", "flagged", "jinja exception",
                         "[json.exception", "roles must alternate"});
}

bool is_about_a_setting(const provider_error& error) {
  return error.has_code(
             {"unsupported_parameter", "unsupported_value", "unknown_parameter", "model_not_found"}) ||
         error.mentions(
             {"not a valid model", "temperature", "reasoning_effort", "unrecognized request argument"}) ||
         error.parameter == "model" || error.parameter.starts_with("max_");
}

fault::kind kind_of(const provider_error& error, bool has_retry_after) {
  using enum fault::kind;
  // OpenRouter reserves credit for calls in flight. That is transient, unless one call alone needs too much.
  if (error.has_code({"openrouter_in_flight_budget"}) && has_retry_after) {
    return rate_limited;
  }
  if (is_out_of_credit(error)) {
    return credit;
  }
  if (is_about_the_prompt(error)) {
    return rejected;
  }
  switch (error.status) {
    case 400:
    case 422:
      if (error.has_code({"api_key_invalid"}) || error.mentions({"api key not valid", "valid api key"})) {
        return credentials;
      }
      return is_about_a_setting(error) ? misconfigured : rejected;
    case 401:
    case 403:
      return credentials;
    case 408:
    case 409:
      return failed;
    case 413:
      return rejected;
    case 429:
      return can_never_fit(error) ? rejected : rate_limited;
    case 502:
    case 503:
    case 529:
      return overloaded;
    default:
      if (error.status < 500) {
        return misconfigured;
      }
      return error.mentions({"context size has been exceeded"}) ? crowded : failed;
  }
}

/// Azure bills for a call that it times out or filters, and proxies pass its errors on.
bool may_be_billed(int status, const provider_error& error) {
  if (status == 408 || (status == 400 && error.has_code({"content_filter", "responsibleaipolicy"}))) {
    return true;
  }
  return (status < 300 || status >= 500) && status != 503 && status != 529;
}

std::string describe(const http_response& response, const provider_error& error) {
  if (response.status / 100 == 3) {
    return fmt::format(
        "HTTP {}: redirected to {}. Keys never follow a redirect; put the final address in base_url",
        response.status, header_value(response.headers, "location"));
  }
  if (!error.message.empty()) {
    return fmt::format("HTTP {}: {}", error.status, error.message);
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
  const auto& error_json = error_in(body);
  const auto error = read_provider_error(response.status, error_json);
  const auto wait = read_retry_after(response.headers, error_json);
  return {kind_of(error, wait.has_value()), describe(response, error), may_be_billed(response.status, error),
          wait, limits_in_error(error_json)};
}

}  // namespace understudy::gateway
