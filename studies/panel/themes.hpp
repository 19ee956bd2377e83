#pragma once

#include "simulation/survey/survey_state.hpp"

namespace understudy::panel {

std::size_t count_theme_units(const survey::survey_settings& settings, std::size_t people,
                              std::size_t concepts);

/// For each open question, the analyst model names themes from some answers, and then codes every answer in
/// the theme sample, which is among the first `people` respondents.
task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state,
                   std::size_t people);

}  // namespace understudy::panel
