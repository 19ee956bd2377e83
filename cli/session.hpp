#pragma once

#include <optional>
#include <string>

#include "api/daemon.hpp"
#include "cli/console.hpp"
#include "cli/daemon_client.hpp"

namespace understudy::cli {

/// A command's console, and its connection to the daemon.
class session {
public:
  explicit session(bool json_output) : out{json_output} {}

  /// The shared home if --system was given, or if the user is in its group and has no personal home.
  config::home home() const;
  /// A client of a daemon that may not be running.
  daemon_client& client();
  /// Starts the daemon if necessary. A newly started daemon pauses `run_to_pause` instead of restarting it.
  daemon_client& daemon(const std::string& run_to_pause = "");
  /// The same, but also accepts a daemon that is stopping.
  daemon_client& any_daemon(const std::string& run_to_pause = "");
  /// Shows the progress in a streamed reply.
  daemon_client::line_sink progress_lines();

  /// Warns, once, if the daemon is of another release.
  void compare_versions(const api::daemon_status& status);

  console out;
  bool wants_system = false;

private:
  std::optional<daemon_client> client_;
  bool daemon_answers_ = false;
  bool has_compared_versions_ = false;
};

}  // namespace understudy::cli
