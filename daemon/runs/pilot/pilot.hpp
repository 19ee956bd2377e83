#pragma once

#include <set>

#include "actors/engine.hpp"
#include "daemon/runs/pilot/calibration.hpp"

namespace understudy::daemon {

/// What a pilot has bought and measured. It includes what earlier pilots of the same account bought.
struct pilot_result {
  /// The most members of one group that it bought calls for.
  std::size_t people = 0;
  /// The keys of those calls.
  std::set<std::string> calls;
  /// Of their replies, those that the study has read, and those that it could not use.
  std::size_t replies = 0;
  std::size_t unusable_replies = 0;
  /// The id of the first unit of each member that was drawn at random from a `map`, and was bought whole.
  std::set<std::string> sampled_members;
  calibration measured;
  /// Why it ended early, or "".
  std::string interruption;
};

/// Runs the study's own code for a seeded sample of `people` members of each group, and buys their calls.
/// It buys only calls that the whole run is sure to make, so it skips whatever depends on members outside the
/// sample, on tuning, or on a user's program. It blocks.
///
/// Throws `chat_error` if it could buy nothing, or if the provider has a fault that would pause a run.
pilot_result run_pilot(const actors::engine& engine, const actors::live_account& account,
                       const simulation::input_source& inputs, std::size_t people,
                       const progress_sink& report);

}  // namespace understudy::daemon
