#include "gateway/billing/pricing.hpp"

#include <algorithm>

#include "gateway/billing/picture_tokens.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace {

/// For the role and the delimiters around each message.
constexpr std::int64_t tokens_per_message_max = 8;
/// For the instructions that providers wrap around a schema.
constexpr std::int64_t schema_overhead_tokens_max = 512;

money highest_cost(const demand& demand, const config::token_rates& rates) {
  return std::max({rates.input, rates.cached_input, rates.cache_write}) * demand.input_tokens_max +
         rates.output * (demand.output_tokens_max + demand.uncapped_tokens_max);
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

demand demand_of(const request& request, const config::model_rules& rules) {
  if (request.is_embedding()) {
    demand total;
    for (const auto& text : request.texts_to_embed) {
      total.input_tokens_max += std::ssize(text) + tokens_per_message_max;
      total.input_tokens_likely += std::ssize(text) / 4 + 1;
    }
    return total;
  }
  const auto& chat = request.chat;
  auto bytes = std::ssize(chat.schema);
  for (const auto& turn : chat.messages) {
    bytes += std::ssize(turn.text);
  }
  const auto turns = std::ssize(chat.messages);
  const auto overhead = rules.overhead_tokens + turns * tokens_per_message_max +
                        (chat.schema.empty() ? 0 : schema_overhead_tokens_max);
  const auto sent = settings_to_send(request, rules);
  demand total{bytes + overhead, bytes / 4 + turns * tokens_per_message_max / 2, sent.max_tokens,
               sent.effort == "none" ? 0 : rules.uncapped_reasoning_tokens};
  for (const auto& turn : chat.messages) {
    for (const auto& shown : turn.pictures) {
      const auto tokens = tokens_of(shown, rules.picture_tokens);
      total.input_tokens_max += tokens.max;
      total.input_tokens_likely += tokens.likely;
      total.picture_bytes += shown.bytes;
    }
  }
  return total;
}

money cost_of(const token_usage& usage, const config::price& price) {
  const bool is_long = price.long_context && usage.all_input() > price.long_context->above_tokens;
  const auto& rates = is_long ? price.long_context->rates : price.standard;
  return rates.input * usage.input + rates.cached_input * usage.cached_input +
         rates.cache_write * usage.cache_write + rates.output * usage.output;
}

money cost_bound(const demand& demand, const config::price& price) {
  const bool may_be_long = price.long_context && demand.input_tokens_max > price.long_context->above_tokens;
  return std::max(highest_cost(demand, price.standard),
                  may_be_long ? highest_cost(demand, price.long_context->rates) : money{});
}

tariff tariff::of(const config::model_entry& model, std::string_view date, bool in_batch) {
  const auto& listed = model.price.on(date);
  const bool is_anthropic = model.provider.api == config::wire_api::anthropic;
  tariff result{listed, in_batch || is_anthropic ? "" : model.rules.service_tier, is_anthropic,
                model.rules.router};
  if (in_batch) {
    result.price = listed.times(listed.batch_factor);
    result.price.flex_factor = result.price.priority_factor = 1;
  }
  return result;
}

// A call that asks for the flex tier may still be served in the standard one.
money tariff::bound(const demand& demand) const {
  const auto factor =
      std::max(tier_factor(price, service_tier), 1.0) * (may_be_regional ? regional_factor : 1);
  return cost_bound(demand, price.times(factor));
}

std::optional<money> tariff::cost(const answer& answer) const {
  if (!answer.usage) {
    return std::nullopt;
  }
  if (trusts_stated_cost && answer.stated_cost) {
    return answer.stated_cost;
  }
  const auto factor = answer.service_tier.empty() ? std::max(tier_factor(price, service_tier), 1.0)
                                                  : tier_factor(price, answer.service_tier);
  return cost_of(*answer.usage, price.times(factor * (answer.is_regional ? regional_factor : 1)));
}

}  // namespace understudy::gateway
