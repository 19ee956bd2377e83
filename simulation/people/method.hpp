#pragma once

#include "simulation/context.hpp"
#include "simulation/people/cohort.hpp"
#include "simulation/people/settings.hpp"
#include "simulation/prompts.hpp"

namespace understudy::people {

simulation::prompt_variables templates();

/// The conversation in which the model learns the voice of `who`. Only its last message, which asks for the
/// review, names their held-out item.
task<chat_request> replay_history(simulation::context& ctx, const review_settings& chosen,
                                  const simulation::prompt_set& prompts, const consumer& who, method used);

}  // namespace understudy::people
