#pragma once

#include "studies/evolve/panel_search.hpp"

namespace understudy::evolve::twins {

/// The `[evolve]` table, and `[panel]` within it.
struct study_settings {
  /// Its `start` is always the first instructions.
  evolve::study_settings search = panel_search_defaults();
  survey::survey_settings panel;
  std::optional<std::size_t> test_questions;
  /// The table in the user's order, followed by the defaults.
  json resolved;

  static setting_declarations declarations();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);
};

}  // namespace understudy::evolve::twins
