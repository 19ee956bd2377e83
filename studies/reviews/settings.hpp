#pragma once

#include "simulation/people/settings.hpp"
#include "simulation/study.hpp"

namespace understudy::reviews {

/// The `[reviews]` table.
const settings_table<people::review_settings>& study_table();

/// Throws `setting_error`.
people::review_settings parse_settings(const simulation::study_setup& setup);

}  // namespace understudy::reviews
