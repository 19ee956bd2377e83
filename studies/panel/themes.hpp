#pragma once

#include "simulation/survey/moderator.hpp"

namespace understudy::panel {

simulation::prompt_variables theme_templates();

std::size_t count_theme_units(const survey::survey_settings& chosen, std::size_t people,
                              std::size_t concepts);

/// For each open question, the analyst names themes in some answers, and then marks them in the whole
/// sample's.
task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::moderator> host);

}  // namespace understudy::panel
