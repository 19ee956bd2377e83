#pragma once

#include "simulation/survey/settings.hpp"
#include "studies/evolve/settings.hpp"

namespace understudy::evolve::pitch {

/// The `[evolve]` table, and `[panel]` within it.
struct study_settings {
  evolve::study_settings search;
  /// With only the question that is the fitness.
  survey::survey_settings panel;
  std::vector<std::string> facts;
  /// The row of `[data] concepts` to start from, or "".
  std::string concept_id;
  /// As given, with the defaults filled in.
  json resolved;

  /// Throws `setting_error`.
  static study_settings parse(simulation::study_setup given);
};

}  // namespace understudy::evolve::pitch
