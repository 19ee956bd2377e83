#pragma once

#include "studies/character/stage.hpp"

namespace understudy::character {

inline constexpr std::string_view drift_file = "drift.jsonl";

/// One long conversation with a simulated user.
struct long_talk {
  arm method = arm::rag;
  /// From 1.
  std::size_t number = 1;
  std::string first_message;
  std::vector<std::string> rules;
};

/// Adds a row to the drift file for each turn and each rule that has a check, and saves after every turn.
task<> hold_long_talk(simulation::context& ctx, stage on, long_talk plan);

}  // namespace understudy::character
