#include "tests/provider/replies.hpp"

#include <fmt/format.h>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::testing {
namespace {

std::string text_of(const json& content) {
  if (content.is_string()) {
    return content;
  }
  std::string text;
  for (const auto& block : content) {
    text += text_at(block, "text");
  }
  return text;
}

std::string_view finish_reason(vendor style, ending end) {
  constexpr std::array openai{"stop", "length", "content_filter"};
  constexpr std::array anthropic{"end_turn", "max_tokens", "refusal"};
  return (style == vendor::openai ? openai : anthropic).at(static_cast<std::size_t>(end));
}

json usage_of(vendor style, const token_usage& usage) {
  if (style == vendor::anthropic) {
    return {{"input_tokens", usage.input},
            {"cache_read_input_tokens", usage.cached_input},
            {"cache_creation_input_tokens", usage.cache_write},
            {"output_tokens", usage.output}};
  }
  return {{"prompt_tokens", usage.all_input()},
          {"completion_tokens", usage.output},
          {"total_tokens", usage.all_input() + usage.output},
          {"prompt_tokens_details", {{"cached_tokens", usage.cached_input}}}};
}

json completion(const chat_request& request, std::string_view object, json choices) {
  return {{"id", "chatcmpl-scripted"},
          {"object", object},
          {"created", 1},
          {"model", member(request.body, "model")},
          {"choices", std::move(choices)}};
}

std::vector<std::string> openai_events(const chat_request& request, const scripted_reply& reply) {
  std::vector<std::string> events;
  const auto add = [&](const json& chunk) { events.push_back("data: " + to_text(chunk) + "\n\n"); };
  const auto add_delta = [&](const json& delta, const json& reason) {
    const json choice{{"index", 0}, {"delta", delta}, {"finish_reason", reason}};
    add(completion(request, "chat.completion.chunk", json::array({choice})));
  };
  const auto half = std::min(reply.text.find(' '), reply.text.size());
  add_delta({{"role", "assistant"}, {"content", reply.text.substr(0, half)}}, nullptr);
  add_delta({{"content", reply.text.substr(half)}}, nullptr);
  add_delta(json::object(), finish_reason(request.style, reply.end));
  if (reply.reports_usage && member(member(request.body, "stream_options"), "include_usage") == true) {
    auto last = completion(request, "chat.completion.chunk", json::array());
    last["usage"] = usage_of(request.style, reply.usage);
    add(last);
  }
  events.emplace_back("data: [DONE]\n\n");
  return events;
}

std::vector<std::string> anthropic_events(const chat_request& request, const scripted_reply& reply) {
  std::vector<std::string> events;
  const auto add = [&](std::string_view type, json event) {
    event["type"] = type;
    events.push_back(fmt::format("event: {}\ndata: {}\n\n", type, to_text(event)));
  };
  auto opening = reply_body(request, reply);
  opening["content"] = json::array();
  opening["stop_reason"] = nullptr;
  opening["usage"]["output_tokens"] = 1;
  add("message_start", {{"message", opening}});
  add("content_block_start", {{"index", 0}, {"content_block", {{"type", "text"}, {"text", ""}}}});
  add("ping", json::object());
  add("content_block_delta", {{"index", 0}, {"delta", {{"type", "text_delta"}, {"text", reply.text}}}});
  add("content_block_stop", {{"index", 0}});
  add("message_delta", {{"delta", {{"stop_reason", finish_reason(request.style, reply.end)}}},
                        {"usage", {{"output_tokens", reply.usage.output}}}});
  add("message_stop", json::object());
  return events;
}

json response_body(const chat_request& request, const scripted_reply& reply) {
  const json part{{"type", "output_text"}, {"text", reply.text}, {"annotations", json::array()}};
  const json reasoning_item{{"type", "reasoning"}, {"id", "rs_scripted"}, {"summary", json::array()}};
  const json message{{"type", "message"},
                     {"id", "msg_scripted"},
                     {"role", "assistant"},
                     {"status", "completed"},
                     {"content", json::array({part})}};
  json body{{"id", "resp_scripted"},
            {"object", "response"},
            {"created_at", 1},
            {"model", member(request.body, "model")},
            {"status", reply.end == ending::complete ? "completed" : "incomplete"},
            {"output", {reasoning_item, message}},
            {"parallel_tool_calls", false},
            {"tool_choice", "none"},
            {"tools", json::array()}};
  if (reply.end != ending::complete) {
    body["incomplete_details"]["reason"] =
        reply.end == ending::cut_off ? "max_output_tokens" : "content_filter";
  }
  if (const auto& usage = reply.usage; reply.reports_usage) {
    body["usage"] = {{"input_tokens", usage.all_input()},
                     {"input_tokens_details",
                      {{"cached_tokens", usage.cached_input}, {"cache_write_tokens", usage.cache_write}}},
                     {"output_tokens", usage.output},
                     {"output_tokens_details", {{"reasoning_tokens", 0}}},
                     {"total_tokens", usage.all_input() + usage.output}};
  }
  return body;
}

std::vector<std::string> response_events(const chat_request& request, const scripted_reply& reply) {
  const auto whole = response_body(request, reply);
  const json delta{{"type", "response.output_text.delta"},
                   {"delta", reply.text},
                   {"item_id", "msg_scripted"},
                   {"output_index", 1},
                   {"content_index", 0},
                   {"logprobs", json::array()},
                   {"sequence_number", 0}};
  const json end{
      {"type", "response." + text_at(whole, "status")}, {"response", whole}, {"sequence_number", 1}};
  return {fmt::format("data: {}\n\n", to_text(delta)), fmt::format("data: {}\n\n", to_text(end))};
}

}  // namespace

std::vector<std::string> chat_request::turns() const {
  std::vector<std::string> texts;
  if (body.contains("system")) {
    texts.push_back(text_of(body.at("system")));
  }
  for (const auto& turn : member(body, uses_responses_api() ? "input" : "messages")) {
    texts.push_back(text_of(member(turn, "content")));
  }
  return texts;
}

std::string chat_request::digest() const {
  sha256 hash;
  for (const auto& text : turns()) {
    hash.add_field(text);
  }
  return hash.finish();
}

std::int64_t chat_request::input_tokens() const {
  std::int64_t tokens = 0;
  for (const auto& text : turns()) {
    tokens += 3 + std::ssize(text) / 4;
  }
  return tokens;
}

std::int64_t chat_request::output_cap() const {
  return count_at(body, uses_responses_api() ? "max_output_tokens" : "max_completion_tokens")
      .value_or(count_at(body, "max_tokens").value_or(4096));
}

scripted_reply default_reply(const chat_request& request) {
  const auto conversation = join(request.turns(), " ");
  const auto words = split(conversation, ' ');
  const auto digest = request.digest();
  const auto output_tokens = static_cast<std::int64_t>(20 + seeded_number(0, {digest}) % 40);

  scripted_reply reply{"Scripted:",
                       output_tokens > request.output_cap() ? ending::cut_off : ending::complete};
  reply.usage = {.input = request.input_tokens(), .output = std::min(output_tokens, request.output_cap())};
  for (std::int64_t i = 1; i < reply.usage.output; ++i) {
    reply.text.append(" ").append(words[seeded_number(i, {digest}) % words.size()]);
  }
  return reply;
}

std::vector<float> scripted_embedding(std::string_view text) {
  std::vector<float> bins(8);
  for (const auto word : split(text, ' ')) {
    bins[seeded_number(0, {word}) % bins.size()] += 0.1F;
  }
  return bins;
}

json reply_body(const chat_request& request, const scripted_reply& reply) {
  if (request.uses_responses_api()) {
    return response_body(request, reply);
  }
  json body;
  if (request.style == vendor::anthropic) {
    const json block{{"type", "text"}, {"text", reply.text}};
    body = {{"id", "msg_scripted"},
            {"type", "message"},
            {"role", "assistant"},
            {"model", member(request.body, "model")},
            {"content", json::array({block})},
            {"stop_reason", finish_reason(request.style, reply.end)}};
  } else {
    const json choice{{"index", 0},
                      {"message", {{"role", "assistant"}, {"content", reply.text}}},
                      {"finish_reason", finish_reason(request.style, reply.end)}};
    body = completion(request, "chat.completion", json::array({choice}));
  }
  if (reply.reports_usage) {
    body["usage"] = usage_of(request.style, reply.usage);
  }
  body.update(reply.more_fields, true);
  return body;
}

std::vector<std::string> reply_events(const chat_request& request, const scripted_reply& reply) {
  if (request.uses_responses_api()) {
    return response_events(request, reply);
  }
  return request.style == vendor::openai ? openai_events(request, reply) : anthropic_events(request, reply);
}

json error_body(vendor style, std::string_view type, std::string_view message) {
  if (style == vendor::anthropic) {
    return {{"type", "error"}, {"error", {{"type", type}, {"message", message}}}};
  }
  return {{"error", {{"message", message}, {"type", type}, {"param", nullptr}, {"code", type}}}};
}

http_response json_response(int status, const json& body, http_headers headers) {
  headers.emplace_back("Content-Type", "application/json");
  return {status, std::move(headers), to_text(body)};
}

}  // namespace understudy::testing
