#pragma once

#include <optional>
#include <string>

#include "api/daemon.hpp"
#include "cli/console.hpp"
#include "cli/daemon_client.hpp"

namespace understudy::cli {

/// What a command works with.
class session {
public:
  explicit session(bool json_output) : out{json_output} {}

  /// The system's if it was asked for, or if the user is of its group and has no home of their own.
  config::home home() const;
  /// A client of a daemon that may not be running.
  daemon_client& client();
  /// A client of a daemon that is started if need be, and then does not go on with `run_to_pause`.
  daemon_client& daemon(const std::string& run_to_pause = "");
  /// The same, but one that is stopping will do.
  daemon_client& any_daemon(const std::string& run_to_pause = "");
  /// Shows the progress in a streamed reply.
  daemon_client::line_sink progress_lines();

  /// Says what to do if the daemon that has this status is of another release.
  void compare_versions(const api::daemon_status& status);

  console out;
  bool wants_system = false;

private:
  std::optional<daemon_client> client_;
  bool daemon_answers_ = false;
  bool has_compared_versions_ = false;
};

}  // namespace understudy::cli
