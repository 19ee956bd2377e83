#include "cli/session.hpp"

#include <grp.h>
#include <unistd.h>

#include <cstring>

#include "cli/daemon_process.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/version.hpp"

namespace understudy::cli {
namespace {

bool is_of_system_group() {
  const auto* const entry = getgrnam("understudy");
  return entry != nullptr && (getegid() == entry->gr_gid || group_member(entry->gr_gid) != 0);
}

std::string restart_command(const api::daemon_status& status) {
  if (!status.systemd) {
    return "understudy daemon stop";
  }
  return status.shared ? "sudo systemctl restart understudy" : "systemctl --user restart understudy";
}

}  // namespace

config::home session::home() const {
  if (wants_system) {
    return config::home::of_system();
  }
  auto personal = config::home::from_environment();
  std::error_code absent;
  const bool has_personal = environment_value("UNDERSTUDY_HOME") || exists(personal.store(), absent) ||
                            exists(personal.config_file(), absent);
  return !has_personal && is_of_system_group() ? config::home::of_system() : personal;
}

void session::compare_versions(const api::daemon_status& status) {
  const auto& theirs = status.version;
  const std::string ours{version()};
  if (std::exchange(has_compared_versions_, true) || theirs == ours) {
    return;
  }
  const auto remedy = strverscmp(theirs.c_str(), ours.c_str()) < 0
                          ? "Restart it, and its runs go on: " + restart_command(status)
                          : "Use the understudy that came with it, or upgrade this one.";
  out.say(
      fmt::format("The daemon is version {} and this command is version {}, so some things may not work. {}",
                  theirs, ours, remedy));
}

daemon_client& session::client() {
  return client_ ? *client_ : client_.emplace(home());
}

daemon_client& session::daemon(const std::string& run_to_pause) {
  if (!std::exchange(daemon_answers_, true)) {
    const auto running = ensure_daemon(client(), run_to_pause);
    compare_versions(running.status);
    if (const auto& runs = running.status.restored_runs; running.is_new && !runs.empty()) {
      out.say(fmt::format("Started the daemon, which goes on with {}: {}.", counted(runs.size(), "run"),
                          join(runs, ", ")));
    }
  }
  return client();
}

daemon_client& session::any_daemon(const std::string& run_to_pause) {
  const auto status = find_daemon(client());
  if (!status) {
    return daemon(run_to_pause);
  }
  compare_versions(*status);
  return client();
}

daemon_client::line_sink session::progress_lines() {
  return [this](const json& line) {
    const auto& update = line.at("progress");
    out.show_progress(progress{update.at("step"), update.at("bytes_done"), update.at("bytes_total")});
  };
}

}  // namespace understudy::cli
