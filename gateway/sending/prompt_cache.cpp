#include "gateway/sending/prompt_cache.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace {

config::cache_rule cache_rule_of(const route& route) {
  return route.provider.api == config::wire_api::anthropic ? config::cache_rule::cache_control
                                                           : route.rules.cache_marks;
}

/// The least that the provider promises.
prompt_cache::duration prefix_lifetime(const route& route) {
  return std::chrono::minutes{cache_rule_of(route) == config::cache_rule::breakpoint ? 30 : 5};
}

/// No Claude caches fewer than 512 tokens, and no GPT fewer than 1,024. Our count may be a quarter too low.
bool may_cache(const call& call, std::size_t first_messages) {
  std::size_t tokens = 0;
  for (const auto& turn : std::span{call.request.chat.messages}.first(first_messages)) {
    if (!turn.pictures.empty()) {
      return true;
    }
    tokens += approximate_tokens(turn.text);
  }
  return tokens >= (cache_rule_of(*call.route) == config::cache_rule::cache_control ? 384U : 768U);
}

/// The schema that the provider will put before the messages, or "".
std::string_view leading_schema(const call& call) {
  const auto& chat = call.request.chat;
  return call.route->rules.json_schema && !chat.is_schema_optional ? chat.schema : std::string_view{};
}

/// OpenAI spreads a busy key over several caches, so a key covers no more calls than can gain from it.
std::string routing_key_of(const call& call) {
  const auto& chat = call.request.chat;
  if (may_cache(call, chat.shared_messages)) {
    return routing_key_for(chat.messages.front().text);
  }
  return may_cache(call, chat.messages.size()) ? routing_key_for(call.run + call.unit) : "";
}

/// By message, the hash of the prefix that a mark on it would end.
std::vector<prompt_cache::prefix_hash> prefix_hashes(const call& call) {
  const auto& chat = call.request.chat;
  const auto extended = [](prompt_cache::prefix_hash prefix, std::string_view text) {
    return prefix * 1'000'003 + std::hash<std::string_view>{}(text);
  };
  auto prefix = extended(extended(extended(0, call.run), call.model), leading_schema(call));
  std::vector<prompt_cache::prefix_hash> hashes;
  for (const auto& turn : chat.messages) {
    for (const auto& shown : turn.pictures) {
      prefix = extended(prefix, shown.digest);
    }
    const bool is_step = chat.step && chat.step->message == hashes.size();
    hashes.push_back(
        extended(prefix, std::string_view{turn.text}.substr(0, is_step ? chat.step->bytes : SIZE_MAX)));
    prefix = extended(prefix, turn.text);
  }
  return hashes;
}

/// That message, or the one before it: OpenAI takes no breakpoint on the assistant's words.
std::size_t markable_message(const call& call, std::size_t index) {
  const bool is_refused = cache_rule_of(*call.route) == config::cache_rule::breakpoint &&
                          call.request.chat.messages[index].speaker == role::assistant;
  return is_refused && index > 0 ? index - 1 : index;
}

}  // namespace

bool prompt_cache::applies_to(const call& call) {
  const auto& chat = call.request.chat;
  return (chat.shared_messages > 0 || chat.step) && cache_rule_of(*call.route) != config::cache_rule::none;
}

std::optional<prompt_cache::prefix_hash> prompt_cache::unwritten_shared_prefix(time_point now,
                                                                               const call& call) const {
  if (!applies_to(call) || !may_cache(call, call.request.chat.shared_messages)) {
    return std::nullopt;
  }
  const auto prefix = prefix_hashes(call)[markable_message(call, call.request.chat.shared_messages - 1)];
  return holds(now, prefix) ? std::nullopt : std::optional{prefix};
}

cache_plan prompt_cache::plan(time_point now, const call& call, duration waited) const {
  const auto& chat = call.request.chat;
  cache_plan result{.routing_key = routing_key_of(call)};
  auto& marked = result.marked_messages;
  if (chat.shared_messages > 0) {
    marked.push_back(markable_message(call, chat.shared_messages - 1));
  }
  // A provider looks for a prefix only at a mark, or a little before one.
  const auto hashes = prefix_hashes(call);
  const auto longest = std::ranges::find_if(hashes | std::views::reverse,
                                            [&](prefix_hash prefix) { return holds(now, prefix); });
  if (longest != hashes.rend()) {
    marked.push_back(hashes.rend() - longest - 1);
  }
  if (chat.step && !chat.step->is_last && leading_schema(call).empty() &&
      waited < prefix_lifetime(*call.route)) {
    marked.push_back(markable_message(call, chat.step->message));
  }
  return result;
}

void prompt_cache::record(time_point now, const call& call) {
  if (recent_.size() >= prefixes_max / 2) {
    older_ = std::exchange(recent_, {});
  }
  const auto hashes = prefix_hashes(call);
  for (const auto index : call.request.cache.value().marked_messages) {
    recent_[hashes[index]] = now + prefix_lifetime(*call.route);
  }
}

bool prompt_cache::holds(time_point now, prefix_hash prefix) const {
  return std::ranges::any_of(std::array{&recent_, &older_}, [&](const auto* expiries) {
    const auto entry = expiries->find(prefix);
    return entry != expiries->end() && entry->second > now;
  });
}

}  // namespace understudy::gateway
