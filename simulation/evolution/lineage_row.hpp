#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/evolution/candidate.hpp"

namespace understudy::evolution {

/// A prompt that the environment did not accept.
struct rejected_draft {
  std::string prompt;
  std::string reason;
};
UNDERSTUDY_JSON_MEMBERS(rejected_draft, prompt, reason)

/// One candidate's row in generations.jsonl. The stored row also has the plan's `fields` and the assessment's
/// `remarks`.
struct lineage_row {
  std::size_t generation = 0;
  std::string id;
  std::vector<std::string> parents;
  /// The operator that made it.
  std::string made_by;
  candidate_status status = candidate_status::kept;
  /// Whether it was the fittest candidate so far.
  bool is_best = false;
  std::string prompt;
  std::size_t lines = 0;
  /// Each is by metric, or null if the candidate was not scored on those examples.
  json training_scores;
  json validation_scores;
  /// The error, if it failed.
  std::optional<std::string> problem;
  std::vector<rejected_draft> rejected;
};

void to_json(json& out, const lineage_row& row);
/// Does not read `rejected`, which may be long and which no report uses.
void from_json(const json& in, lineage_row& row);

/// Another model's first prompt and its validation scores, by metric.
struct baseline_row {
  std::string model;
  std::string prompt;
  json scores;
};
UNDERSTUDY_JSON_MEMBERS(baseline_row, model, prompt, scores)

}  // namespace understudy::evolution
