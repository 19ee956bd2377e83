#include "daemon/chat/completions.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/chat/request_fields.hpp"

namespace understudy::daemon {
namespace {

std::string_view finish_reason_of(const chat_reply& reply) {
  constexpr enum_names<ending, 4> reasons{{"stop", "length", "content_filter", "stop"}};
  return reasons[reply.end];
}

json usage_of(const token_usage& usage) {
  return {{"prompt_tokens", usage.all_input()},
          {"completion_tokens", usage.output},
          {"total_tokens", usage.all_input() + usage.output}};
}

}  // namespace

std::string server_sent_event(const json& data) {
  return "data: " + to_text(data) + "\n\n";
}

// Any page may read a reply. The token is the guard, and a browser never adds it by itself.
http_headers with_cors(http_headers headers) {
  headers.emplace_back("Access-Control-Allow-Origin", "*");
  headers.emplace_back("Access-Control-Expose-Headers", "Retry-After, X-Should-Retry");
  return headers;
}

http_response preflight_reply(const http_request& head) {
  // The headers are named, because "*" does not cover Authorization.
  const std::string requested{header_value(head.headers, "Access-Control-Request-Headers")};
  return {204, with_cors({{"Access-Control-Allow-Methods", "GET, POST"},
                          {"Access-Control-Allow-Headers", requested.empty() ? "authorization" : requested},
                          {"Access-Control-Allow-Private-Network", "true"},
                          {"Access-Control-Max-Age", "7200"}})};
}

http_response json_reply(int status, const json& body) {
  return {status, with_cors({{"Content-Type", "application/json"}}), to_text(body) + '\n'};
}

rejection rejection::of(const input_error& error) {
  const auto* field = dynamic_cast<const setting_error*>(&error);
  return {400, "invalid_request", error.what(), field ? field->key() : ""};
}

// What the provider said may name the owner's account, so it goes to the log and not to the client.
rejection rejection::of(const chat_error& error) {
  if (error.reason == pause_reason::budget) {
    return {402, "budget_exhausted",
            fmt::format("This character's budget does not cover another reply. {} Its owner can raise it.",
                        error.what())};
  }
  if (error.reason == pause_reason::user) {
    return {503, "stopping", error.what()};
  }
  return {502, "model_failed", "The model behind this character gave no reply. The daemon's log says why."};
}

json rejection::body() const {
  const auto* type = status < 500 ? "invalid_request_error" : "server_error";
  type = status == 402 ? "insufficient_quota" : type;
  return {{"error",
           {{"message", message},
            {"type", type},
            {"param", param.empty() ? json() : json(param)},
            {"code", code}}}};
}

http_response rejection::response() const {
  auto response = json_reply(status, body());
  if (status == 401) {
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  } else if (status == 502) {
    // We have retried already.
    response.headers.emplace_back("X-Should-Retry", "false");
  }
  return response;
}

completion::completion(const json& request, std::string model, std::string user_name)
    : id_{"chatcmpl-" + random_hex(24)},
      model_{std::move(model)},
      created_{std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())} {
  const auto stated = without_empty_fields(request);
  const settings_reader fields{stated, ""};
  turn_ = turn_requested(fields);
  turn_.label = turn_.label.empty() ? id_ : turn_.label;
  turn_.user.name = std::move(user_name);
  is_streamed_ = fields.flag("stream").value_or(false);
  wants_usage_ = member(fields.raw("stream_options"), "include_usage") == true;
}

json completion::envelope(json choices) const {
  return {{"id", id_},
          {"object", is_streamed_ ? "chat.completion.chunk" : "chat.completion"},
          {"created", created_},
          {"model", model_},
          {"choices", std::move(choices)}};
}

json completion::whole(const speaker::turn_result& answer) const {
  auto body = envelope(json::array({{{"index", 0},
                                     {"message", message{role::assistant, answer.reply.text}},
                                     {"finish_reason", finish_reason_of(answer.reply)}}}));
  body["usage"] = usage_of(answer.usage);
  return body;
}

std::string completion::event(json delta, const json& finish_reason) const {
  return server_sent_event(
      envelope(json::array({{{"index", 0}, {"delta", std::move(delta)}, {"finish_reason", finish_reason}}})));
}

std::string completion::opening() const {
  return event(message{role::assistant, ""}, nullptr);
}

std::string completion::piece(std::string_view text) const {
  return event({{"content", text}}, nullptr);
}

std::string completion::closing(const speaker::turn_result& answer) const {
  auto with_usage = envelope(json::array());
  with_usage["usage"] = usage_of(answer.usage);
  return event(json::object(), finish_reason_of(answer.reply)) +
         (wants_usage_ ? server_sent_event(with_usage) : "") + "data: [DONE]\n\n";
}

}  // namespace understudy::daemon
