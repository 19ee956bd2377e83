#pragma once

#include "simulation/survey/survey_state.hpp"
#include "studies/focus_group/session.hpp"

namespace understudy::focus_group {

/// Replays any review histories. Then runs the private questions, the guide, and the questions again: in the
/// groups, and for everybody alone. A reply that is unusable or never comes is a row with `missing`, and
/// fails no unit.
task<> run_discussions(simulation::context& ctx, std::shared_ptr<const survey::survey_state> people,
                       session plan);

}  // namespace understudy::focus_group
