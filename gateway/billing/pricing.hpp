#pragma once

#include <cstdint>

#include "config/price.hpp"
#include "gateway/call.hpp"

namespace understudy::gateway {

/// The tokens that a call may use, as estimated before it is sent.
struct demand {
  /// A strict bound: no tokeniser makes more than one token of a byte.
  std::int64_t input_tokens_max = 0;
  /// The common estimate of four bytes a token, which providers also use for their rate limits.
  std::int64_t input_tokens_likely = 0;
  /// The output cap that is sent.
  std::int64_t output_tokens_max = 0;
  /// Reasoning tokens that may be billed beyond the output cap.
  std::int64_t uncapped_tokens_max = 0;
  /// The size of its pictures' files.
  std::int64_t picture_bytes = 0;
};

demand demand_of(const request& request, const config::model_rules& rules);

money cost_of(const token_usage& usage, const config::price& price);

/// No usage within `demand` costs more than this.
money cost_bound(const demand& demand, const config::price& price);

/// The prices that a call is reserved at and settled at, even if the settings change in between.
struct tariff {
  /// The standard tier's price, or the batch price.
  config::price price;
  /// The requested service tier, or "".
  std::string service_tier;
  /// The provider's account settings may restrict inference to one region, at a higher price.
  bool may_be_regional = false;
  bool trusts_stated_cost = false;

  /// For a call that is reserved on that day (YYYY-MM-DD).
  static tariff of(const config::model_entry& model, std::string_view date, bool in_batch);

  /// No answer within `demand` costs more than this, in any tier or region that it may be served in.
  money bound(const demand& demand) const;
  /// Nothing if the provider reported no usage.
  std::optional<money> cost(const answer& answer) const;
};

}  // namespace understudy::gateway
