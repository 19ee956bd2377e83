#pragma once

#include "simulation/evolution/engine.hpp"
#include "studies/character/inputs.hpp"
#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// How many units a run has.
std::int64_t count_units(const study_settings& settings, const supplied_questions& supplied);

/// The fewest questions that any rule is scored on in the test.
std::size_t fewest_test_questions(const study_settings& settings, const supplied_questions& supplied);

/// Runs the study. After any tuning, the rules get their questions and evolve concurrently, and then all are
/// tested.
task<> run_pipeline(simulation::context& ctx, shared_state state);

}  // namespace understudy::character
