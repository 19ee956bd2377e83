#pragma once

#include "simulation/people/settings.hpp"
#include "simulation/study.hpp"

namespace understudy::reviews {

/// The `[reviews]` table: how reviews are written, and how they are assessed.
struct study_settings {
  people::history_settings prompting;
  /// The most reviews by other users that are scored, as a human reference.
  std::size_t yardstick = 200;
  bool linkage = false;
  bool sentiment = false;

  static const settings_table<study_settings>& table();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);

  std::size_t yardstick_reviews() const {
    return std::min(yardstick, prompting.max_other_reviews.value_or(yardstick));
  }
  simulation::model_needs needs() const;
};

}  // namespace understudy::reviews
