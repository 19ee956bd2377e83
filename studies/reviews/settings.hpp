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
  /// Whether other users' reviews of the held-out items are needed.
  bool reads_peer_reviews() const { return yardstick > 0 || linkage; }
  simulation::model_needs needs() const;
};

}  // namespace understudy::reviews
