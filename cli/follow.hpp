#pragma once

#include "api/runs.hpp"
#include "cli/commands.hpp"

namespace understudy::cli {

/// From now on, Ctrl-C pauses the run that is being followed, or sets `is_interrupted`. A second one ends the
/// program as usual.
void catch_one_interrupt();
/// Whether Ctrl-C has been caught, and has not paused a run.
bool is_interrupted();
/// From now on, Ctrl-C prints this on standard error before it ends the program. The text must be static.
void say_at_interrupt(const char* text);

/// Shows the run's progress until it has stopped and its last calls have ended, and returns its status.
/// If the daemon crashes meanwhile, it is started again.
api::run_status follow(session& cli, const std::string& run);

exit_status exit_status_of(const api::run_status& status);

}  // namespace understudy::cli
