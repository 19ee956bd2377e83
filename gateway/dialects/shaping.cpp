#include "gateway/dialects/shaping.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

constexpr std::int64_t unstreamed_tokens_max = 4096;
/// OpenAI's limit. A reply is cut at any further ones when it has arrived.
constexpr std::size_t sent_stop_texts_max = 4;

void add_turn(std::vector<shaped_turn>& turns, shaped_turn next, const config::model_rules& rules) {
  const bool is_late = rules.alternates_roles && !turns.empty() && turns.back().speaker != role::system;
  if (next.speaker == role::system && (is_late || rules.system_role == config::system_rule::user)) {
    next.speaker = role::user;
  }
  if (rules.alternates_roles && !turns.empty() && turns.back().speaker == next.speaker) {
    auto& merged = turns.back();
    merged.text += "\n\n";
    merged.marked_bytes =
        next.marked_bytes > 0 ? merged.text.size() + next.marked_bytes : merged.marked_bytes;
    merged.text += next.text;
    std::ranges::move(next.pictures, std::back_inserter(merged.pictures));
  } else {
    turns.push_back(std::move(next));
  }
}

}  // namespace

std::vector<shaped_turn> shape_turns(const request& request, const config::model_rules& rules) {
  const auto& chat = request.chat;
  const auto marked_bytes = [&](std::size_t i) -> std::size_t {
    if (request.cache ? std::ranges::count(request.cache->marked_messages, i) == 0
                      : i + 1 != chat.shared_messages) {
      return 0;
    }
    return chat.step && chat.step->message == i ? chat.step->bytes : chat.messages[i].text.size();
  };
  std::vector<shaped_turn> turns;
  for (std::size_t i = 0; i < chat.messages.size(); ++i) {
    if (const auto& [speaker, text, pictures] = chat.messages[i]; !trim(text).empty()) {
      add_turn(turns, {speaker, text, marked_bytes(i), pictures}, rules);
    }
  }
  if (request.sends_schema() && !rules.json_schema) {
    add_turn(turns, {role::user, "Reply with JSON and nothing else, following this schema:\n" + chat.schema},
             rules);
  }
  return turns;
}

json parts_of(const shaped_turn& turn, std::string_view text_type, json (*picture_part)(const picture&),
              const json& cache_mark) {
  auto parts = json::array();
  for (const auto& shown : turn.pictures) {
    ensure(shown.base64 != nullptr, "a picture is loaded before it is sent");
    if (!shown.label.empty()) {
      parts.push_back({{"type", text_type}, {"text", shown.label}});
    }
    parts.push_back(picture_part(shown));
  }
  const bool is_marked = turn.marked_bytes > 0 && !cache_mark.is_null();
  // Anthropic refuses a part that is only white space.
  const bool is_split = is_marked && !trim(std::string_view{turn.text}.substr(turn.marked_bytes)).empty();
  parts.push_back(
      {{"type", text_type}, {"text", is_split ? turn.text.substr(0, turn.marked_bytes) : turn.text}});
  if (is_marked) {
    parts.back().update(cache_mark);
  }
  if (is_split) {
    parts.push_back({{"type", text_type}, {"text", turn.text.substr(turn.marked_bytes)}});
  }
  return parts;
}

std::string routing_key_for(std::string_view text) {
  return sha256{}.add(text).finish().substr(0, 32);
}

std::int64_t tokens_for_reasoning(const std::string& effort) {
  static const std::map<std::string, std::int64_t> tokens{
      {"", 0}, {"none", 0}, {"minimal", 1024}, {"low", 2048}, {"medium", 8192}};
  return tokens.contains(effort) ? tokens.at(effort) : 16'384;
}

sent_settings settings_to_send(const request& request, const config::model_rules& rules) {
  sent_settings sent{.max_tokens = request.max_tokens, .effort = rules.effort_for(request.reasoning_effort)};
  if (request.has_default_cap && rules.uncapped_reasoning_tokens == 0) {
    sent.max_tokens += tokens_for_reasoning(sent.effort);
  }
  if (rules.takes_sampling(request.reasoning_effort)) {
    const bool takes_only_one = rules.temperature == config::temperature_rule::not_with_top_p;
    sent.temperature = takes_only_one && request.top_p ? std::nullopt : request.temperature;
    sent.top_p = request.top_p;
  }
  if (rules.stop) {
    sent.stop = request.stop;
    sent.stop.resize(std::min(sent.stop.size(), sent_stop_texts_max));
  }
  return sent;
}

bool takes_penalties(const route& route, const std::string& effort) {
  return route.rules.penalties && route.rules.takes_sampling(effort) && !route.uses_responses_api() &&
         route.provider.api != config::wire_api::anthropic;
}

std::vector<std::pair<std::string, double>> penalties_of(const request& request) {
  std::vector<std::pair<std::string, double>> penalties;
  if (request.frequency_penalty != 0) {
    penalties.emplace_back("frequency_penalty", request.frequency_penalty);
  }
  if (request.presence_penalty != 0) {
    penalties.emplace_back("presence_penalty", request.presence_penalty);
  }
  return penalties;
}

bool should_stream(const route& route, const request& request) {
  return !request.in_batch && route.provider.stream.value_or(
                                  request.is_streamed_to_user ||
                                  settings_to_send(request, route.rules).max_tokens > unstreamed_tokens_max);
}

}  // namespace understudy::gateway
