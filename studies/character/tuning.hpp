#pragma once

#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// Notes how many pairs the model will be tuned on. Throws `input_error` if they are too few.
void check_tuning_pairs(const simulation::character_file& character, report::result_schema& schema);

/// A unit that tunes the experiment's model on the character's pairs. Its result is the new model's name.
task<> tune_character(simulation::context& ctx, shared_state state);

}  // namespace understudy::character
