// OpenAI's Responses API, which is the only way to its "pro" and "codex" models.

#include "gateway/dialects/dialect.hpp"
#include "gateway/dialects/openai_common.hpp"
#include "gateway/dialects/reply_body.hpp"

namespace understudy::gateway {
namespace responses {
namespace {

json picture_part(const picture& shown) {
  return {{"type", "input_image"}, {"image_url", openai::data_url(shown)}, {"detail", "auto"}};
}

http_request encode(const route& route, const request& request) {
  const auto& rules = route.rules;
  const auto sent = settings_to_send(request, rules);
  auto body = openai::common_fields(route, request, sent);
  auto& input = body["input"] = json::array();
  for (const auto& turn : shape_turns(request, rules)) {
    // Only a part of type input_text can be marked, and the assistant's turns have none.
    const auto marks = turn.speaker == role::assistant ? config::cache_rule::none : rules.cache_marks;
    input.push_back({{"type", "message"},
                     {"role", openai::role_name(turn.speaker, rules)},
                     {"content", openai::content_of(turn, "input_text", picture_part, marks)}});
  }
  body["max_output_tokens"] = sent.max_tokens;
  // By default OpenAI would keep the conversation for 30 days.
  body["store"] = false;
  if (!sent.effort.empty()) {
    body["reasoning"]["effort"] = sent.effort;
  }
  if (request.sends_schema() && rules.json_schema) {
    body["text"]["format"] = {{"type", "json_schema"},
                              {"name", "reply"},
                              {"schema", parse_own_json(request.chat.schema)},
                              {"strict", true}};
  }
  return authenticated_request(route, "POST", "/responses", with_extra_fields(route, to_text(body)));
}

/// Reasoning is in items of another type, and is ignored.
answer answer_in(const json& response) {
  answer result;
  if (text_at(response, "status") == "incomplete") {
    const bool is_filtered = text_at(member(response, "incomplete_details"), "reason") == "content_filter";
    result.reply.end = is_filtered ? ending::refused : ending::cut_off;
  }
  for (const auto& item : member(response, "output")) {
    for (const auto& part : member(item, "content")) {
      if (const auto type = text_at(part, "type"); type == "output_text") {
        result.reply.text += text_at(part, "text");
      } else if (type == "refusal") {
        result.reply.text += text_at(part, "refusal");
        result.reply.end = ending::refused;
      }
    }
  }
  openai::read_accounting(response, {"input_tokens", "input_tokens_details", "output_tokens"}, result);
  return result;
}

// The event that ends a stream holds the whole response.
decoded decode(const http_response& response) {
  const reply_body body{response};
  for (const auto& document : body.documents) {
    const auto& whole = body.is_stream ? member(document, "response") : document;
    const auto status = text_at(whole, "status");
    if (response.ok() && (status == "completed" || status == "incomplete") &&
        member(whole, "output").is_array()) {
      return body.checked(answer_in(whole));
    }
    if (!body.is_stream || status == "failed") {
      return unexpected{classify(response, whole)};
    }
    if (text_at(document, "type") == "error" || document.contains("error")) {
      return unexpected{classify(response, document)};
    }
  }
  return unexpected{broken_stream()};
}

std::string stream_text_delta(const json& event) {
  return text_at(event, "type") == "response.output_text.delta" ? text_at(event, "delta") : "";
}

}  // namespace
}  // namespace responses

const dialect openai_responses{responses::encode, responses::decode, responses::stream_text_delta};

}  // namespace understudy::gateway
