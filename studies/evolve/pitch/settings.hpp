#pragma once

#include "studies/evolve/panel_search.hpp"

namespace understudy::evolve::pitch {

/// The `[evolve]` table, and `[panel]` within it.
struct study_settings {
  evolve::study_settings search = panel_search_defaults();
  /// It keeps only the question whose mean answer is the fitness.
  survey::survey_settings panel;
  std::vector<std::string> facts;
  /// The row of `[data] concepts` to start from, or "".
  std::string concept_id;
  /// The table in the user's order, followed by the defaults.
  json resolved;

  static setting_declarations declarations();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);
};

}  // namespace understudy::evolve::pitch
