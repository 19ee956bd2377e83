#pragma once

#include <memory>

#include "simulation/survey/survey_state.hpp"

namespace understudy::panel {

/// Runs the interviews in waves, in the order of the `respondent_list`, until the stored `stop_plan` says to
/// stop. Each wave is followed by a unit that looks at its answers, so a decision is made once, and never
/// depends on which reply came first. Returns how many of the respondents it came to.
task<std::size_t> run_waves(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state);

}  // namespace understudy::panel
