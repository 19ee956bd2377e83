#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "actors/evaluation.hpp"
#include "actors/first_replies.hpp"
#include "actors/guests.hpp"
#include "config/experiment.hpp"
#include "llm/call.hpp"
#include "studies/study.hpp"

namespace understudy::actors {

/// A model, and the settings that it is asked with.
struct voice {
  std::string model;
  config::manner asked;
  std::uint64_t seed = 0;
  /// `asked.max_tokens` is the study's default.
  bool has_default_cap = false;
};

/// All that a run needs in memory to go on.
struct run_plan {
  std::string id;
  uid_t owner = 0;
  /// With its defaults filled in.
  config::experiment experiment;
  std::shared_ptr<const studies::study> study;
  /// Of every model that is reached through the gateway, by name.
  std::map<std::string, std::shared_ptr<const llm::route>> routes;
  std::optional<money> daily_budget;
  /// By `chat_request::voice`.
  std::map<std::string, voice> voices;
  /// By a metric's name, "sentiment", or the name of a local embedding model.
  std::map<std::string, shared_evaluator, std::less<>> evaluators;
  std::shared_ptr<guest_list> guests;
  /// Where the open models that it tunes are kept.
  std::filesystem::path tuned_models;
  std::chrono::steady_clock::time_point settings_read_at;
  std::shared_ptr<actors::first_replies> first_replies = std::make_shared<actors::first_replies>();
};

/// What a run is doing at this moment. Everything else about it is in the journal.
struct run_activity {
  std::size_t in_flight = 0;
  /// What its calls are being retried through, or wait for, if anything.
  std::string notice;
};

}  // namespace understudy::actors
