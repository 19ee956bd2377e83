#pragma once

#include "core/calendar.hpp"
#include "gateway/billing/pricing.hpp"

namespace understudy::gateway {

/// Which end of the likely range a forecast is for.
enum class estimate_bound { low, high };

/// A rough duration for a call with this usage. It serves only to compare calls with each other.
double nominal_seconds(const token_usage& usage);

/// About the length of a reply that uses all of `max_tokens`.
std::size_t reply_bytes_max(const request& request);

/// How long a model took, for each of its calls' `nominal_seconds`.
struct measured_pace {
  /// From sending a call to its answer.
  double latency = 0;
  /// The time during which any call was under way. It is less than `latency` if calls overlapped.
  double busy = 0;
};

/// What is known of a call from a pilot. Each member that is set replaces an assumption.
struct measurements {
  std::optional<token_usage> usage;
  std::optional<money> cost;
  std::optional<measured_pace> pace;
};

/// Adds up what calls will take, on the assumptions that docs/providers.md gives under "Estimates".
struct forecast {
  estimate_bound side = estimate_bound::low;

  double calls = 0;
  /// Each counts as one of those calls, although many may share a request.
  double texts_to_embed = 0;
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
  double add(const request& request, const config::model_entry& model, double weight,
             const measurements& measured = {});

  /// The length for a placeholder reply, since later calls may quote it.
  std::size_t reply_bytes(const request& request) const;
};

}  // namespace understudy::gateway
