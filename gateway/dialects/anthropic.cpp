#include "core/text.hpp"
#include "gateway/dialects/reply_body.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace anthropic {
namespace {

/// Anthropic refuses a schema with these limits. We check them in the reply ourselves.
json without_limits(json schema) {
  if (member(schema, "type").is_string() || member(schema, "type").is_array()) {
    for (const auto* limit : {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                              "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}) {
      schema.erase(limit);
    }
  }
  if (schema.is_structured()) {
    for (auto& part : schema) {
      part = without_limits(std::move(part));
    }
  }
  return schema;
}

json picture_block(const picture& shown) {
  return {{"type", "image"},
          {"source", {{"type", "base64"}, {"media_type", shown.media_type}, {"data", *shown.base64}}}};
}

void add_turn(json& body, const shaped_turn& turn) {
  auto blocks = parts_of(turn, "text", picture_block, {{"cache_control", {{"type", "ephemeral"}}}});
  if (turn.speaker == role::system && !body.contains("messages")) {
    for (auto& block : blocks) {
      body["system"].push_back(std::move(block));
    }
  } else {
    const bool is_plain = turn.marked_bytes == 0 && turn.pictures.empty();
    body["messages"].push_back(
        {{"role", name_of(turn.speaker)}, {"content", is_plain ? json(turn.text) : std::move(blocks)}});
  }
}

http_request encode(const route& route, const request& request) {
  auto sent = settings_to_send(request, route.rules);
  json body{{"model", route.name.model}, {"max_tokens", sent.max_tokens}};
  for (const auto& turn : shape_turns(request, route.rules)) {
    add_turn(body, turn);
  }
  if (sent.temperature) {
    body["temperature"] = *sent.temperature;
  }
  if (sent.top_p) {
    body["top_p"] = *sent.top_p;
  }
  // Anthropic refuses stop sequences that are only white space.
  std::erase_if(sent.stop, [](const std::string& text) { return trim(text).empty(); });
  if (!sent.stop.empty()) {
    body["stop_sequences"] = sent.stop;
  }
  if (sent.effort == "none") {
    body["thinking"]["type"] = "disabled";
  } else if (!sent.effort.empty()) {
    body["thinking"]["type"] = "adaptive";
    body["output_config"]["effort"] = sent.effort;
  }
  if (request.sends_schema() && route.rules.json_schema) {
    body["output_config"]["format"] = {{"type", "json_schema"},
                                       {"schema", without_limits(json::parse(request.chat.schema))}};
  }
  if (should_stream(route, request)) {
    body["stream"] = true;
  }
  return authenticated_request(route, "POST", "/messages", with_extra_fields(route, to_text(body)));
}

/// A message, put together from a whole one or from a stream's events.
class message_reader {
public:
  void read_message(const json& message) {
    for (const auto& block : member(message, "content")) {
      read_block(block);
    }
    model_ = text_at(message, "model");
    read_ending(message, member(message, "usage"));
  }

  void read_event(const json& event) {
    const auto type = text_at(event, "type");
    if (type == "message_start") {
      read_message(member(event, "message"));
      output_.reset();  // A placeholder.
    } else if (type == "content_block_start" || type == "content_block_delta") {
      read_block(member(event, type == "content_block_start" ? "content_block" : "delta"));
    } else if (type == "message_delta") {
      read_ending(member(event, "delta"), member(event, "usage"));
    }
  }

  bool has_ended() const { return !stop_reason_.empty(); }

  answer result() const {
    answer result{.reply = {text_}, .model = model_, .is_regional = is_regional_};
    if (stop_reason_ == "refusal") {
      result.reply.end = ending::refused;
    } else if (stop_reason_ == "max_tokens" || stop_reason_ == "model_context_window_exceeded") {
      result.reply.end = ending::cut_off;
    } else if (stop_reason_ == "schema_enforcement_failed") {
      result.reply = {"", ending::garbled};
    }
    if (output_ && input_.all_input() > 0) {
      result.usage = {input_.input, input_.cached_input, input_.cache_write, *output_};
    }
    return result;
  }

private:
  void read_block(const json& block) {
    const auto type = text_at(block, "type");
    text_ += type == "text" || type == "text_delta" ? text_at(block, "text") : "";
  }

  /// Counts are totals so far, and `input_tokens` leaves out the cached ones.
  void read_ending(const json& holder, const json& usage) {
    stop_reason_ = text_at(holder, "stop_reason");
    input_ = {count_at(usage, "input_tokens").value_or(input_.input),
              count_at(usage, "cache_read_input_tokens").value_or(input_.cached_input),
              count_at(usage, "cache_creation_input_tokens").value_or(input_.cache_write)};
    output_ = count_at(usage, "output_tokens");
    const auto region = text_at(usage, "inference_geo");
    is_regional_ = is_regional_ || (!region.empty() && region != "global" && region != "not_available");
  }

  std::string text_;
  std::string model_;
  std::string stop_reason_;
  bool is_regional_ = false;
  token_usage input_;
  std::optional<std::int64_t> output_;
};

decoded decode(const http_response& response) {
  const reply_body body{response};
  message_reader reader;
  for (const auto& document : body.documents) {
    const bool is_usable = body.is_stream ? document.is_object() : member(document, "content").is_array();
    if (!response.ok() || !is_usable || text_at(document, "type") == "error") {
      return unexpected{classify(response, document)};
    }
    body.is_stream ? reader.read_event(document) : reader.read_message(document);
  }
  if (body.is_stream && !reader.has_ended()) {
    return unexpected{broken_stream()};
  }
  return body.checked(reader.result());
}

std::string stream_text_delta(const json& event) {
  message_reader reader;
  reader.read_event(event);
  return reader.result().reply.text;
}

}  // namespace
}  // namespace anthropic

const dialect anthropic_messages{anthropic::encode, anthropic::decode, anthropic::stream_text_delta};

}  // namespace understudy::gateway
