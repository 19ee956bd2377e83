#pragma once

#include "simulation/survey/moderator.hpp"

namespace understudy::panel {

/// Has a row for each open question's list of themes, and then one for each answer that was coded.
inline constexpr std::string_view themes_file = "themes.jsonl";

simulation::prompt_variables theme_templates();

std::size_t count_theme_units(const survey::survey_settings& chosen, std::size_t people,
                              std::size_t concepts);

/// For each open question, the analyst names themes in some answers, and then marks them in the whole
/// sample's.
task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::moderator> host);

}  // namespace understudy::panel
