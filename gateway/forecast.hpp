#pragma once

#include "core/calendar.hpp"
#include "gateway/pricing.hpp"

namespace understudy::gateway {

/// Which end of the likely range a forecast is for.
enum class outlook { low, high };

/// Adds up what calls will take, on the assumptions that docs/providers.md gives under "Estimates".
struct forecast {
  outlook side = outlook::low;

  double calls = 0;
  double input_tokens = 0;
  double output_tokens = 0;
  double cost_usd = 0;
  /// What they would reserve: no tokeniser and no reply can make them cost more.
  double bound_usd = 0;
  /// If the provider is kept busy.
  double busy_seconds = 0;
  /// The day whose prices it goes by.
  std::string date = utc_date(std::chrono::system_clock::now());

  /// Counts the call `weight` times, and returns how long it takes alone.
  double add(const request& asked, const config::model_entry& model, double weight);

  /// How long a stand-in for the reply should be, since later calls may quote it.
  std::size_t reply_bytes(const request& asked) const;
};

}  // namespace understudy::gateway
