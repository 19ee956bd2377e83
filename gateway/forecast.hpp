#pragma once

#include "core/calendar.hpp"
#include "gateway/billing/pricing.hpp"

namespace understudy::gateway {

/// Which end of the likely range a forecast is for.
enum class estimate_bound { low, high };

/// Adds up what calls will take, on the assumptions that docs/providers.md gives under "Estimates".
struct forecast {
  estimate_bound side = estimate_bound::low;

  double calls = 0;
  double input_tokens = 0;
  double output_tokens = 0;
  double cost_usd = 0;
  /// The sum of the reservations: the calls cannot cost more, whatever the tokeniser and the replies.
  double bound_usd = 0;
  /// The total duration if the provider runs at its limits throughout.
  double busy_seconds = 0;
  /// The day whose prices apply.
  std::string date = utc_date(std::chrono::system_clock::now());

  /// Counts the call `weight` times, and returns the duration of one such call in seconds.
  double add(const request& request, const config::model_entry& model, double weight);

  /// The length for a placeholder reply, since later calls may quote it.
  std::size_t reply_bytes(const request& request) const;
};

}  // namespace understudy::gateway
