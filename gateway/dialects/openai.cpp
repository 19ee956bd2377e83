#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "gateway/dialects/openai_common.hpp"
#include "gateway/dialects/reply_body.hpp"

namespace understudy::gateway {
namespace openai {
namespace {

http_request post_to_model(const route& route, std::string_view path, std::string body) {
  const bool names_deployment =
      route.provider.api == config::wire_api::azure && !route.provider.api_version.empty();
  return authenticated_request(
      route, "POST", fmt::format("{}{}", names_deployment ? "/deployments/" + route.name.model : "", path),
      std::move(body));
}

json picture_part(const picture& shown) {
  return {{"type", "image_url"}, {"image_url", {{"url", data_url(shown)}}}};
}

http_request encode_chat(const route& route, const request& request) {
  const auto& rules = route.rules;
  const auto sent = settings_to_send(request, rules);
  auto body = common_fields(route, request, sent);
  auto& messages = body["messages"] = json::array();
  for (const auto& turn : shape_turns(request, rules)) {
    auto& added = messages.emplace_back();
    added["role"] = role_name(turn.speaker, rules);
    added["content"] = content_of(turn, "text", picture_part, rules.cache_marks);
  }
  // Every model on Azure takes the newer name, whatever its deployment is called.
  body[route.provider.api == config::wire_api::azure ? "max_completion_tokens" : rules.output_cap] =
      sent.max_tokens;
  if (!sent.effort.empty()) {
    (rules.router ? body["reasoning"]["effort"] : body["reasoning_effort"]) = sent.effort;
  }
  if (!sent.stop.empty()) {
    body["stop"] = sent.stop;
  }
  for (const auto& [name, penalty] : penalties_of(request)) {
    body[name] = penalty;
  }
  if (rules.seed) {
    body["seed"] = request.seed;
  }
  if (request.sends_schema() && rules.json_schema) {
    body["response_format"] = {
        {"type", "json_schema"},
        {"json_schema",
         {{"name", "reply"}, {"schema", parse_own_json(request.chat.schema)}, {"strict", true}}}};
  }
  if (body.contains("stream")) {
    body["stream_options"]["include_usage"] = true;
  }
  return post_to_model(route, "/chat/completions", with_extra_fields(route, to_text(body)));
}

/// Gemini adds its reason, as in "content_filter: RECITATION", or gives that alone.
ending ending_of(const std::string& finish_reason) {
  static const std::set<std::string> filters{"blocklist", "prohibited_content", "recitation", "safety",
                                             "spii"};
  const auto reason = ascii_lower(finish_reason);
  if (reason.starts_with("content_filter") || filters.contains(reason)) {
    return ending::refused;
  }
  return reason == "length" || reason == "max_tokens" ? ending::cut_off : ending::complete;
}

/// OpenAI sends this error, and bills for it, where reasoning has used up the cap.
bool is_cut_off_as_error(const http_response& response, const json& document) {
  return response.status == 400 &&
         contains(text_at(member(document, "error"), "message"), "Could not finish the message");
}

/// Reads a whole message or one streamed delta. Reasoning is in other members, and is ignored.
void read_message(const json& message, chat_reply& into) {
  into.text += text_at(message, "content");
  for (const auto& part : member(message, "content")) {
    into.text += text_at(part, "type") == "text" ? text_at(part, "text") : "";
  }
  if (const auto refusal = text_at(message, "refusal"); !refusal.empty()) {
    into.text += refusal;
    into.end = ending::refused;
  }
}

decoded decode_chat(const http_response& response) {
  const reply_body body{response};
  answer result;
  std::string finish_reason;
  for (const auto& document : body.documents) {
    if (is_cut_off_as_error(response, document)) {
      return answer{{"", ending::cut_off}};
    }
    const auto& choice = first_of(member(document, "choices"));
    const auto& message = member(choice, body.is_stream ? "delta" : "message");
    if (const auto reason = text_at(choice, "finish_reason"); !reason.empty()) {
      finish_reason = reason;
    }
    const bool has_error = !member(document, "error").is_null() || !member(choice, "error").is_null();
    const bool is_usable = body.is_stream
                               ? document.is_object()
                               : message.is_object() || ending_of(finish_reason) != ending::complete;
    if (!response.ok() || has_error || !is_usable || finish_reason == "error") {
      return unexpected{classify(response, document)};
    }
    read_message(message, result.reply);
    read_accounting(document, {"prompt_tokens", "prompt_tokens_details", "completion_tokens"}, result);
  }
  if (body.is_stream && finish_reason.empty()) {
    return unexpected{broken_stream()};
  }
  if (result.reply.end != ending::refused) {
    result.reply.end = ending_of(finish_reason);
  }
  return body.checked(std::move(result));
}

std::string stream_text_delta(const json& event) {
  chat_reply piece;
  read_message(member(first_of(member(event, "choices")), "delta"), piece);
  return piece.text;
}

http_request encode_embeddings(const route& route, const request& request) {
  return post_to_model(route, "/embeddings",
                       to_text({{"model", route.name.model}, {"input", request.texts_to_embed}}));
}

decoded decode_embeddings(const http_response& response) {
  const auto document = parse_json(response.body).value_or(json{});
  const auto& entries = member(document, "data");
  if (!response.ok() || !entries.is_array() || entries.empty()) {
    return unexpected{classify(response, document)};
  }
  answer result;
  result.embeddings.resize(entries.size());
  for (const auto& entry : entries) {
    // Gemini leaves out an index of 0.
    const auto index = static_cast<std::size_t>(count_at(entry, "index").value_or(0));
    const auto& values = member(entry, "embedding");
    if (index >= entries.size() || !result.embeddings[index].values.empty() || !values.is_array() ||
        values.empty() || values.size() != member(entries.front(), "embedding").size() ||
        !std::ranges::all_of(values, &json::is_number)) {
      return unexpected{fault{fault::kind::failed, "the reply's embeddings are malformed"}};
    }
    result.embeddings[index].values = values.get<std::vector<float>>();
  }
  read_accounting(document, {"prompt_tokens", "prompt_tokens_details", ""}, result);
  return result;
}

}  // namespace
}  // namespace openai

const dialect openai_chat{openai::encode_chat, openai::decode_chat, openai::stream_text_delta};
const dialect openai_embeddings{openai::encode_embeddings, openai::decode_embeddings};

}  // namespace understudy::gateway
