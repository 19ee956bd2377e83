#pragma once

#include "simulation/evolution/engine.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/settings.hpp"

namespace understudy::evolve {

/// Has the test rows of the prompts that the winner is compared with.
inline constexpr std::string_view comparison_file = "comparison.jsonl";

/// The chosen algorithm, still without an environment. It refers to the templates in `given`.
evolution::evolution_plan plan_for(const study_settings& chosen, const simulation::study_setup& given);

}  // namespace understudy::evolve
