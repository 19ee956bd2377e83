#pragma once

#include "api/daemon.hpp"
#include "cli/daemon_client.hpp"

namespace understudy::cli {

/// The understudyd beside this program, or else on PATH.
std::string daemon_program();

/// Throws what an understudyd that ended with this status had thrown.
[[noreturn]] void throw_as_daemon_did(std::optional<int> status, const std::string& message);

/// The daemon's status, if one answers.
std::optional<api::daemon_status> find_daemon(daemon_client& daemon);

struct found_daemon {
  api::daemon_status status;
  bool is_new = false;
};

/// Waits for a daemon that is not stopping, and starts one in the background if there is none. A new one does
/// not go on with `run_to_pause`. A shared one is not ours to start.
found_daemon ensure_daemon(daemon_client& daemon, const std::string& run_to_pause = "");

/// Asks it to stop, and waits until it has.
void stop_daemon(daemon_client& daemon);

}  // namespace understudy::cli
