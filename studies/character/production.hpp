#pragma once

#include "simulation/evolution/engine.hpp"
#include "studies/character/inputs.hpp"
#include "studies/character/stage.hpp"

namespace understudy::character {

inline constexpr std::string_view questions_file = "questions.jsonl";

/// How many units a run has.
std::int64_t count_units(const study_settings& chosen, const supplied_questions& supplied);

/// The run from its questions to its tests. Each rule goes its own way up to the test.
task<> produce(simulation::context& ctx, stage on);

}  // namespace understudy::character
