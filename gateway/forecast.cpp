#include "gateway/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "gateway/billing/picture_tokens.hpp"

namespace understudy::gateway {
namespace {

struct assumptions {
  double ascii_bytes_per_token;
  double other_bytes_per_token;
  std::int64_t reply_tokens_max;
  /// For a hosted model.
  double seconds_to_first_token;
  double tokens_written_per_second;
  double requests_per_minute;
  double tokens_per_minute;
  /// For a local model.
  double local_tokens_read_per_second;
  double local_tokens_written_per_second;
};

constexpr assumptions optimistic{6.5, 6, 8, 0.3, 150, 30'000, 150e6, 3000, 100};
constexpr assumptions pessimistic{2.8, 2, INT64_MAX, 2, 30, 500, 200e3, 50, 5};
/// Texts to embed are sent in groups.
constexpr double texts_per_request = 16;
constexpr std::int64_t quoted_bytes_per_token = 5;
/// No provider caches a shorter prefix.
constexpr std::int64_t cached_tokens_min = 512;

const assumptions& assumptions_for(estimate_bound side) {
  return side == estimate_bound::low ? optimistic : pessimistic;
}

std::int64_t tokens_in(std::string_view text, const assumptions& assumed) {
  const auto ascii =
      static_cast<double>(std::ranges::count_if(text, [](unsigned char c) { return c < 0x80; }));
  return std::llround(ascii / assumed.ascii_bytes_per_token +
                      (static_cast<double>(text.size()) - ascii) / assumed.other_bytes_per_token);
}

/// How many of the first messages may be read from the prompt cache at the low end, or written to it at the
/// high end.
std::size_t cached_messages(const chat_request& chat, estimate_bound side) {
  auto count = chat.shared_messages;
  if (chat.step && side == estimate_bound::low) {
    count = std::max(count, chat.messages.size() - 1);
  } else if (chat.step && !chat.step->is_last) {
    count = chat.messages.size();
  }
  auto tokens = tokens_in(chat.schema, pessimistic);
  for (const auto& turn : std::span{chat.messages}.first(count)) {
    tokens += turn.pictures.empty() ? tokens_in(turn.text, pessimistic) + 8 : cached_tokens_min;
  }
  return tokens >= cached_tokens_min ? count : 0;
}

token_usage likely_usage(const request& request, const config::model_rules& rules, const demand& demand,
                         estimate_bound side) {
  const auto& assumed = assumptions_for(side);
  const auto& chat = request.chat;
  token_usage usage{.output = std::min(demand.output_tokens_max, assumed.reply_tokens_max)};
  const auto cached = cached_messages(chat, side);
  auto& cached_tokens = side == estimate_bound::low ? usage.cached_input : usage.cache_write;
  if (side == estimate_bound::high || !chat.is_schema_optional) {
    (cached > 0 ? cached_tokens : usage.input) += tokens_in(chat.schema, assumed);
  }
  for (std::size_t i = 0; i < chat.messages.size(); ++i) {
    auto& tokens = i < cached ? cached_tokens : usage.input;
    tokens += tokens_in(chat.messages[i].text, assumed) + (side == estimate_bound::low ? 0 : 8);
    for (const auto& shown : chat.messages[i].pictures) {
      tokens += tokens_of(shown, rules.picture_tokens).likely;
    }
  }
  for (const auto& text : request.texts_to_embed) {
    usage.input += tokens_in(text, assumed);
  }
  return usage;
}

struct call_time {
  double alone = 0;
  /// What it adds to a run that keeps the provider at its limits.
  double busy = 0;
};

call_time time_of(const request& request, const config::model_entry& model, const token_usage& usage,
                  estimate_bound side, const std::optional<measured_pace>& pace) {
  const auto& assumed = assumptions_for(side);
  const auto input = static_cast<double>(usage.all_input());
  const auto output = static_cast<double>(usage.output);
  if (request.in_batch) {
    return {side == estimate_bound::low ? 60.0 : 24 * 3600.0};
  }
  if (model.name.is_local()) {
    const auto seconds = pace ? pace->busy * nominal_seconds(usage)
                              : input / assumed.local_tokens_read_per_second +
                                    output / assumed.local_tokens_written_per_second;
    return {seconds, seconds};
  }
  const auto& provider = model.provider;
  const auto requests = request.is_embedding() ? 1 / texts_per_request : 1;
  const auto alone = pace ? pace->latency * nominal_seconds(usage)
                          : assumed.seconds_to_first_token + output / assumed.tokens_written_per_second;
  // A server may have no more room than the pilot found. One that is free is taken to have no rate limits.
  const auto at_pilots_rate = pace && side == estimate_bound::high ? pace->busy * nominal_seconds(usage) : 0;
  const auto& limits = pace && model.price.is_free() ? optimistic : assumed;
  return {alone,
          std::max({requests * alone / static_cast<double>(provider.in_flight_max), at_pilots_rate,
                    requests * 60 / provider.requests_per_minute.value_or(limits.requests_per_minute),
                    (input + output) * 60 / provider.tokens_per_minute.value_or(limits.tokens_per_minute)})};
}

}  // namespace

// Writing a token takes about ten times as long as reading one that is not cached.
double nominal_seconds(const token_usage& usage) {
  return 0.02 + static_cast<double>(usage.input + usage.cache_write + 10 * usage.output) / 500;
}

std::size_t reply_bytes_max(const request& request) {
  return quoted_bytes_per_token * request.max_tokens;
}

double forecast::add(const request& request, const config::model_entry& model, double weight,
                     const measurements& measured) {
  const auto tariff = tariff::of(model, date, request.in_batch);
  const auto demand = demand_of(request, model.rules);
  const auto usage = measured.usage ? *measured.usage : likely_usage(request, model.rules, demand, side);
  const auto bound = tariff.bound(demand);
  const auto cost =
      tariff.cost({.usage = usage, .service_tier = side == estimate_bound::low ? tariff.service_tier : ""});
  const auto time = time_of(request, model, usage, side, measured.pace);

  calls += weight;
  texts_to_embed += request.is_embedding() ? weight : 0;
  input_tokens += weight * static_cast<double>(usage.all_input());
  output_tokens += weight * static_cast<double>(usage.output);
  cost_usd += weight * measured.cost.value_or(std::min(cost.value(), bound)).usd();
  bound_usd += weight * bound.usd();
  busy_seconds += weight * time.busy;
  return time.alone;
}

std::size_t forecast::reply_bytes(const request& request) const {
  return quoted_bytes_per_token * std::min(request.max_tokens, assumptions_for(side).reply_tokens_max);
}

}  // namespace understudy::gateway
