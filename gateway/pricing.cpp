#include "gateway/pricing.hpp"

#include <algorithm>

#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace {

/// For the role and the marks around each message.
constexpr std::int64_t tokens_per_message_max = 8;
/// For the instructions that providers wrap around a schema.
constexpr std::int64_t schema_overhead_tokens_max = 512;

money dearest_use(const demand& wanted, const config::token_rates& rates) {
  return std::max({rates.input, rates.cached_input, rates.cache_write}) * wanted.input_tokens_max +
         rates.output * (wanted.output_tokens_max + wanted.uncapped_tokens_max);
}

/// What Anthropic charges for inference that is kept to one region.
constexpr double regional_factor = 1.1;

double tier_factor(const config::price& price, std::string_view tier) {
  if (tier == "flex") {
    return price.flex_factor;
  }
  // With "auto", the account's settings choose.
  return tier == "priority" || tier == "fast" || tier == "auto" ? price.priority_factor : 1;
}

}  // namespace

demand demand_of(const request& asked, const config::model_rules& rules) {
  if (asked.is_embedding()) {
    demand wanted;
    for (const auto& text : asked.texts_to_embed) {
      wanted.input_tokens_max += std::ssize(text) + tokens_per_message_max;
      wanted.input_tokens_likely += std::ssize(text) / 4 + 1;
    }
    return wanted;
  }
  const auto& chat = asked.chat;
  auto bytes = std::ssize(chat.schema);
  for (const auto& turn : chat.messages) {
    bytes += std::ssize(turn.text);
  }
  const auto turns = std::ssize(chat.messages);
  const auto overhead = rules.overhead_tokens + turns * tokens_per_message_max +
                        (chat.schema.empty() ? 0 : schema_overhead_tokens_max);
  const auto sent = settings_to_send(asked, rules);
  return {bytes + overhead, bytes / 4 + turns * tokens_per_message_max / 2, sent.max_tokens,
          sent.effort == "none" ? 0 : rules.uncapped_reasoning_tokens};
}

money cost_of(const token_usage& usage, const config::price& price) {
  const bool is_long = price.long_context && usage.all_input() > price.long_context->above_tokens;
  const auto& rates = is_long ? price.long_context->rates : price.standard;
  return rates.input * usage.input + rates.cached_input * usage.cached_input +
         rates.cache_write * usage.cache_write + rates.output * usage.output;
}

money cost_bound(const demand& wanted, const config::price& price) {
  const bool may_be_long = price.long_context && wanted.input_tokens_max > price.long_context->above_tokens;
  return std::max(dearest_use(wanted, price.standard),
                  may_be_long ? dearest_use(wanted, price.long_context->rates) : money{});
}

tariff tariff::of(const config::model_entry& model, std::string_view date, bool in_batch) {
  const auto& listed = model.price.on(date);
  const bool is_anthropic = model.provider.api == config::wire_api::anthropic;
  tariff made{listed, in_batch || is_anthropic ? "" : model.rules.service_tier, is_anthropic,
              model.rules.router};
  if (in_batch) {
    made.price = listed.times(listed.batch_factor);
    made.price.flex_factor = made.price.priority_factor = 1;
  }
  return made;
}

// A call that asks for the flex tier may still be served in the standard one.
money tariff::bound(const demand& wanted) const {
  const auto factor =
      std::max(tier_factor(price, service_tier), 1.0) * (may_be_regional ? regional_factor : 1);
  return cost_bound(wanted, price.times(factor));
}

std::optional<money> tariff::cost(const answer& given) const {
  if (!given.usage) {
    return std::nullopt;
  }
  if (believes_stated_cost && given.stated_cost) {
    return given.stated_cost;
  }
  const auto factor = given.service_tier.empty() ? std::max(tier_factor(price, service_tier), 1.0)
                                                 : tier_factor(price, given.service_tier);
  return cost_of(*given.usage, price.times(factor * (given.is_regional ? regional_factor : 1)));
}

}  // namespace understudy::gateway
