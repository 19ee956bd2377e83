#pragma once

#include <sys/types.h>

#include <map>

#include "gateway/call.hpp"

namespace understudy::gateway {

/// What the gateway needs to make the calls of a run, or of a live account (a chat or `serve`).
struct account_plan {
  std::string id;
  uid_t owner = 0;
  /// By the model's name.
  std::map<std::string, std::shared_ptr<const route>> routes;
  std::optional<money> daily_budget;
  /// When config.toml was read for this plan. The newest plan's daily budget applies to all accounts.
  std::chrono::steady_clock::time_point settings_read_at;
};

/// What a run is doing at this moment. Everything else about it is in the journal.
struct run_activity {
  std::size_t in_flight = 0;
  /// For the user: the fault that the run's calls are being retried after, or what they wait for.
  std::string notice;
};

}  // namespace understudy::gateway
