#pragma once

#include "api/daemon.hpp"
#include "cli/daemon_client.hpp"

namespace understudy::cli {

/// The understudyd beside this program, or else on PATH.
std::string daemon_program();

/// Throws the kind of exception that makes understudyd exit with this status.
[[noreturn]] void throw_daemon_error(std::optional<int> status, const std::string& message);

/// The daemon's status, if one answers.
std::optional<api::daemon_status> find_daemon(daemon_client& daemon);

struct running_daemon {
  api::daemon_status status;
  bool is_new = false;
};

/// Waits for a daemon that is not stopping, and starts one in the background if there is none. A new daemon
/// pauses `run_to_pause`. A shared daemon is never started.
running_daemon ensure_daemon(daemon_client& daemon, const std::string& run_to_pause = "");

/// Asks the daemon to stop, and waits until it has.
void stop_daemon(daemon_client& daemon);

}  // namespace understudy::cli
