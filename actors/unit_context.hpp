#pragma once

#include "actors/coroutine_actor.hpp"

namespace understudy::actors {

/// Suspends a unit until a batch ends. It is not a `std::exception`, so that no study can catch it by
/// mistake.
struct unit_parked {
  std::string batch;
};

/// What a consumer's units share.
struct consumer_environment {
  coroutine_actor<consumer_actor>& actor;
  gateway::mailbox mailbox;
  services shared;
  run_actor run;
  std::shared_ptr<const run_plan> plan;
};

/// Runs the unit from its checkpoint and saves how it ended. Throws `unit_parked`, or what fails the run.
task<> run_unit(const consumer_environment& env, assignment work);

}  // namespace understudy::actors
