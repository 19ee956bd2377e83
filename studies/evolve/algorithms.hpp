#pragma once

#include "simulation/evolution/engine.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/settings.hpp"

namespace understudy::evolve {

/// The file for the test rows of the prompts that the winner is compared with.
inline constexpr std::string_view comparison_file = "comparison.jsonl";

/// The plan for the configured algorithm, without an environment. It refers to the templates in `setup`.
evolution::evolution_plan plan_for(const study_settings& settings, const simulation::study_setup& setup);

}  // namespace understudy::evolve
