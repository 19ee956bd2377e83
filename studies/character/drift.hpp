#pragma once

#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// One long conversation with a simulated user.
struct drift_conversation {
  arm method = arm::rag;
  /// From 1.
  std::size_t number = 1;
  std::string first_message;
  std::vector<std::string> rules;
};

/// Runs the conversation. Adds a row to the drift file for each turn and checked rule, and checkpoints every
/// turn.
task<> run_drift_conversation(simulation::context& ctx, shared_state state, drift_conversation plan);

}  // namespace understudy::character
