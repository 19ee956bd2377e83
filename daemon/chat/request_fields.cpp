#include "daemon/chat/request_fields.hpp"

#include <set>

#include "core/text.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t request_fields_max = 256;
constexpr std::size_t stop_texts_max = 64;
constexpr std::size_t stop_text_bytes_max = 256;

bool is_empty_field(const json& value) {
  return value.empty() || value == json("");
}

/// Whether the field is read, or has no bearing on the reply.
bool is_accepted_field(const std::string& name) {
  static const std::set<std::string> read{"messages",
                                          "stream",
                                          "stream_options",
                                          "temperature",
                                          "max_tokens",
                                          "n",
                                          "top_p",
                                          "stop",
                                          "seed",
                                          "response_format",
                                          "frequency_penalty",
                                          "presence_penalty",
                                          "max_completion_tokens"};
  static const std::set<std::string> harmless{"model",
                                              "user",
                                              "metadata",
                                              "store",
                                              "safety_identifier",
                                              "service_tier",
                                              "prompt_cache_key",
                                              "prompt_cache_retention",
                                              "cache_prompt",
                                              "parallel_tool_calls",
                                              "transforms",
                                              "id",
                                              "chat_id",
                                              "session_id",
                                              "include_reasoning"};
  return read.contains(name) || harmless.contains(name);
}

/// Whether the value turns its field off. Front ends send every sampler that they have a slider for.
bool is_neutral_value(const std::string& name, const json& value) {
  static const auto neutral = json::parse(R"({
      "tool_choice": ["none", "auto"], "function_call": ["none", "auto"], "modalities": [["text"]],
      "reasoning_effort": ["auto", "none"], "verbosity": ["auto", "medium"], "best_of": [1], "top_k": [-1],
      "repetition_penalty": [1], "repeat_penalty": [1], "length_penalty": [1], "typical_p": [1], "tfs": [1]})");
  const auto& values = member(neutral, name);
  return value == false || value == 0 ||
         std::ranges::any_of(values, [&](const json& each) { return each == value; });
}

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

/// SillyTavern sends example dialogue as system messages, and tells the speakers apart only by `name`.
std::string example_label_of(const settings_reader& turn) {
  if (turn.raw("name") == "example_user") {
    return "Example of the user's words: ";
  }
  return turn.raw("name") == "example_assistant" ? "Example of your reply: " : "";
}

std::vector<message> messages_of(const settings_reader& request) {
  std::vector<message> messages;
  for (std::size_t i = 0; request.raw("messages").is_array() && i < request.raw("messages").size(); ++i) {
    if (!request.raw("messages").at(i).is_object()) {
      request.refuse("messages", "must be a list of objects, each with a role and content.");
    }
    const settings_reader turn{request.raw("messages").at(i), fmt::format("messages[{}]", i)};
    const auto named = turn.choice("role", {"system", "developer", "user", "assistant"}).value_or("user");
    for (const auto* name : {"tool_calls", "function_call", "audio"}) {
      if (!is_empty_field(turn.raw(name))) {
        turn.refuse(name, "is not supported. Leave it out.");
      }
    }
    if (const auto content = content_of(turn); !trim(content).empty()) {
      messages.push_back(json{{"role", named == "developer" ? "system" : named},
                              {"content", example_label_of(turn) + content}});
    }
  }
  if (messages.empty()) {
    request.refuse("messages", "must be a list with at least one message that has text.");
  }
  return messages;
}

std::vector<std::string> stop_texts_of(const settings_reader& request) {
  const auto& stop = request.raw("stop");
  const auto is_usable = [](const json& text) {
    return text.is_null() || (text.is_string() && to_display_string(text).size() <= stop_text_bytes_max);
  };
  if (stop.is_object() || stop.size() > stop_texts_max || !std::ranges::all_of(stop, is_usable)) {
    request.refuse("stop", fmt::format("must be up to {} texts, each of at most {} bytes.", stop_texts_max,
                                       stop_text_bytes_max));
  }
  std::vector<std::string> texts;
  std::ranges::copy_if(stop, std::back_inserter(texts), std::not_fn(is_empty_field));
  return texts;
}

/// Front ends send 0 or -1 for no limit.
std::optional<std::int64_t> token_limit_of(const settings_reader& request) {
  for (const auto* name : {"max_completion_tokens", "max_tokens"}) {
    if (const auto limit = request.integer(name, -1, INT32_MAX); limit > 0) {
      return limit;
    }
  }
  return std::nullopt;
}

/// Equal requests with one label get one answer, which is what a seed is for. -1 stands for a random seed.
std::string seed_label_of(const settings_reader& request) {
  const auto& seed = request.raw("seed");
  if (!seed.is_null() && !seed.is_number_integer()) {
    request.refuse("seed", "must be a whole number.");
  }
  return seed.is_null() || to_text(seed) == "-1" ? "" : "seed/" + to_text(seed);
}

}  // namespace

json without_empty_fields(const json& request) {
  if (!request.is_object() || request.size() > request_fields_max) {
    throw input_error{"The body must be a JSON object of at most {} fields.", request_fields_max};
  }
  auto fields = json::object();
  for (const auto& [name, value] : request.items()) {
    if (!is_empty_field(value)) {
      fields[name] = value;
    }
  }
  return fields;
}

speaker::turn turn_requested(const settings_reader& request) {
  for (const auto& name : request.names()) {
    if (!is_accepted_field(name) && !is_neutral_value(name, request.raw(name))) {
      request.refuse(name, "is not supported. Leave it out, or turn it off.");
    }
  }
  request.integer("n", 0, 1);
  return {.conversation = messages_of(request),
          .label = seed_label_of(request),
          .temperature = request.number("temperature", 0, 2),
          .max_tokens = token_limit_of(request),
          .top_p = request.number("top_p", 0, 1),
          .stop = stop_texts_of(request),
          .frequency_penalty = request.number("frequency_penalty", -2, 2).value_or(0),
          .presence_penalty = request.number("presence_penalty", -2, 2).value_or(0),
          .format = json_format::parse(request)};
}

}  // namespace understudy::daemon
