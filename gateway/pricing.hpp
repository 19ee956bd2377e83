#pragma once

#include <cstdint>

#include "config/price.hpp"
#include "gateway/call.hpp"

namespace understudy::gateway {

/// What a call asks of the provider, before it is sent.
struct demand {
  /// A true bound: no tokeniser makes more than a token of a byte.
  std::int64_t input_tokens_max = 0;
  /// The usual guess, which providers also use for their rate limits.
  std::int64_t input_tokens_likely = 0;
  /// The cap.
  std::int64_t output_tokens_max = 0;
  /// Reasoning that may be billed on top of it.
  std::int64_t uncapped_tokens_max = 0;
};

demand demand_of(const request& asked, const config::model_rules& rules);

money cost_of(const token_usage& usage, const config::price& price);

/// No usage within `wanted` costs more than this.
money cost_bound(const demand& wanted, const config::price& price);

/// What a call is reserved by, and later settled by, whatever changes in between.
struct tariff {
  /// Of the standard tier, or of a batch.
  config::price price;
  /// The service tier that is asked for, or "".
  std::string service_tier;
  /// The account's settings may have it served in one region, at a higher price.
  bool may_be_regional = false;
  bool believes_stated_cost = false;

  /// For a call that is reserved on that day (YYYY-MM-DD).
  static tariff of(const config::model_entry& model, std::string_view date, bool in_batch);

  /// No answer within `wanted` costs more than this, in any tier or region that it may be served in.
  money bound(const demand& wanted) const;
  /// Nothing if the provider did not say what it used.
  std::optional<money> cost(const answer& given) const;
};

}  // namespace understudy::gateway
