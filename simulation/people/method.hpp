#pragma once

#include "simulation/context.hpp"
#include "simulation/people/cohort.hpp"
#include "simulation/people/settings.hpp"
#include "simulation/prompts.hpp"

namespace understudy::people {

/// The templates of a replayed history, and their variables.
simulation::prompt_variables templates();

/// Builds the conversation that shows the model how `who` writes. Only its last message, which asks for the
/// review, names their held-out item.
task<chat_request> replay_history(simulation::context& ctx, const history_settings& settings,
                                  const simulation::prompt_set& prompts, const consumer& who, method kind);

}  // namespace understudy::people
