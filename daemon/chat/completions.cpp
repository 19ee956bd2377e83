#include "daemon/chat/completions.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::daemon {
namespace {

std::string content_of(const settings_reader& turn) {
  const auto& content = turn.raw("content");
  if (!content.is_array()) {
    return content.is_string() ? to_display_string(content) : turn.text("content").value_or("");
  }
  std::vector<std::string> parts;
  for (const auto& part : content) {
    if (text_at(part, "type") != "text") {
      turn.refuse("content", "may hold only text.");
    }
    parts.push_back(text_at(part, "text"));
  }
  return join(parts, "\n");
}

std::vector<message> messages_of(const settings_reader& request) {
  std::vector<message> messages;
  for (std::size_t i = 0; request.raw("messages").is_array() && i < request.raw("messages").size(); ++i) {
    if (!request.raw("messages").at(i).is_object()) {
      request.refuse("messages", "must be a list of objects, each with a role and content.");
    }
    const settings_reader turn{request.raw("messages").at(i), fmt::format("messages[{}]", i)};
    const auto named = turn.choice("role", {"system", "developer", "user", "assistant"}).value_or("user");
    const json plain{{"role", named == "developer" ? "system" : named}, {"content", content_of(turn)}};
    if (!trim(text_at(plain, "content")).empty()) {
      messages.push_back(plain);
    }
  }
  if (messages.empty()) {
    request.refuse("messages", "must be a list with at least one message that has text.");
  }
  return messages;
}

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

http_response json_reply(int status, const json& body) {
  return {status, {{"Content-Type", "application/json"}}, to_text(body) + '\n'};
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
  return {{"error", {{"message", message}, {"type", type}, {"param", nullptr}, {"code", code}}}};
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

completion::completion(const json& request, std::string model)
    : model_{std::move(model)},
      created_{std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())} {
  if (!request.is_object()) {
    throw input_error{"The body must be a JSON object."};
  }
  const settings_reader fields{request, ""};
  fields.integer("n", 1, 1);
  const auto cap = fields.integer("max_completion_tokens", 1, INT32_MAX);
  turn_ = {messages_of(fields), "chatcmpl-" + random_hex(24), fields.number("temperature", 0, 2),
           cap ? cap : fields.integer("max_tokens", 1, INT32_MAX)};
  is_streamed_ = fields.flag("stream").value_or(false);
  wants_usage_ = member(fields.raw("stream_options"), "include_usage") == true;
}

json completion::envelope(json choices) const {
  return {{"id", turn_.label},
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
