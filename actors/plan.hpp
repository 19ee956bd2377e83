#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "actors/evaluation.hpp"
#include "actors/first_replies.hpp"
#include "actors/picture_cache.hpp"
#include "actors/runtime_models.hpp"
#include "config/experiment.hpp"
#include "gateway/account_plan.hpp"
#include "gateway/call.hpp"
#include "simulation/study.hpp"

namespace understudy::actors {

/// A model, and the settings that it is asked with.
struct role_binding {
  std::string model;
  config::sampling_options sampling;
  std::uint64_t seed = 0;
  /// `sampling.max_tokens` is the study's default.
  bool has_default_cap = false;
};

/// All that a run needs in memory to start or resume.
struct run_plan : gateway::account_plan {
  /// With its defaults filled in.
  config::experiment experiment;
  std::shared_ptr<const simulation::study> study;
  /// Its study's revision: see `study_definition`.
  int revision = 0;
  /// By `chat_request::binding`.
  std::map<std::string, role_binding> bindings;
  /// By a metric's name, "sentiment", or the name of a local embedding model.
  std::map<std::string, shared_evaluator, std::less<>> evaluators;
  std::shared_ptr<runtime_model_routes> runtime_models;
  /// Where the open models that it tunes are kept.
  std::filesystem::path tuned_models;
  std::shared_ptr<actors::first_replies> first_replies = std::make_shared<actors::first_replies>();
  std::shared_ptr<picture_cache> pictures = std::make_shared<picture_cache>();

  /// How many units keep its providers busy.
  std::int64_t active_units_max() const;
};

}  // namespace understudy::actors
