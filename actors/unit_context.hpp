#pragma once

#include "actors/coroutine_actor.hpp"

namespace understudy::actors {

/// Ends a unit for now. It is no `std::exception`, so that no study can catch it by mistake.
struct unit_parked {
  std::string batch;
};

/// What a consumer's units share.
struct stage {
  coroutine_actor<consumer_actor>& actor;
  gateway::mailbox home;
  services shared;
  run_actor run;
  std::shared_ptr<const run_plan> plan;
};

/// Runs the unit from its checkpoint and saves how it ended. Throws `unit_parked`, or what fails the run.
task<> perform_unit(const stage& on, assignment work);

}  // namespace understudy::actors
