#include "cli/daemon_process.hpp"

#include <unistd.h>

#include <fstream>
#include <thread>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

using namespace std::chrono_literals;

/// Long enough for a daemon that is stopping to drain, and for a large store to recover.
constexpr auto handover_time_max = 3min;
constexpr auto poll_interval = 20ms;

bool is_in_use(const config::home& home) {
  home.create();
  return !file_lock::try_take(home.lock_file());
}

/// A daemon that we started, and where its output begins in the log.
struct started_daemon {
  started_daemon(const config::home& home, const std::string& run_to_pause)
      : log{home.log_file()},
        log_start{exists(log) ? file_size(log) : 0},
        child{{.command = run_to_pause.empty()
                              ? std::vector{daemon_program()}
                              : std::vector<std::string>{daemon_program(), "--pause", run_to_pause},
               // If we are part of some service, the daemon is not.
               .environment = {{"NOTIFY_SOCKET", std::nullopt}},
               .output_file = log,
               .detached = true}} {}

  [[noreturn]] void throw_failure() const {
    std::ifstream text{log};
    text.seekg(static_cast<std::streamoff>(log_start));
    const std::string output{std::istreambuf_iterator<char>{text}, {}};
    throw_daemon_error(child.poll(), fmt::format("The daemon could not start.\n{}", trim(output)));
  }

  std::filesystem::path log;
  std::uintmax_t log_start;
  process child;
};

[[noreturn]] void throw_unreachable(const config::home& shared) {
  const auto socket = shared.socket().string();
  if (access(socket.c_str(), W_OK) != 0 && errno == EACCES) {
    throw input_error{
        "You may not use {}. An administrator lets you with `sudo usermod -aG understudy $USER`, and then "
        "you "
        "log in again.",
        socket};
  }
  throw std::runtime_error{
      fmt::format("The system's daemon does not answer on {}. An administrator starts it with `sudo "
                  "systemctl enable --now "
                  "understudy`. For a daemon of your own, set UNDERSTUDY_HOME.",
                  socket)};
}

}  // namespace

std::string daemon_program() {
  const auto sibling = std::filesystem::read_symlink("/proc/self/exe").replace_filename("understudyd");
  for (const auto& candidate : {sibling.string(), std::string{"understudyd"}}) {
    if (const auto program = find_program(candidate)) {
      return *program;
    }
  }
  throw std::runtime_error{"Cannot find understudyd. Put it beside understudy, or on PATH."};
}

void throw_daemon_error(std::optional<int> status, const std::string& message) {
  if (status == 2) {
    throw input_error{message};
  }
  throw std::runtime_error{message};
}

std::optional<api::daemon_status> find_daemon(daemon_client& daemon) try {
  return daemon.get("/v1/daemon").get<api::daemon_status>();
} catch (const daemon_gone&) {
  return std::nullopt;
}

running_daemon ensure_daemon(daemon_client& daemon, const std::string& run_to_pause) {
  const auto& home = daemon.home();
  std::optional<started_daemon> started;
  const auto deadline = std::chrono::steady_clock::now() + handover_time_max;
  while (std::chrono::steady_clock::now() < deadline) {
    auto status = find_daemon(daemon);
    if (status && !status->stopping) {
      return {std::move(*status), started.has_value()};
    }
    if (home.is_shared && !status) {
      throw_unreachable(home);
    }
    // While the home is in use, a daemon is starting or stopping: ours, or one that got there first.
    if (!home.is_shared && (!started || started->child.poll()) && !is_in_use(home)) {
      if (started) {
        started->throw_failure();
      }
      started.emplace(home, run_to_pause);
    }
    std::this_thread::sleep_for(poll_interval);
  }
  throw std::runtime_error{"The daemon does not answer. " + daemon.log_hint()};
}

void stop_daemon(daemon_client& daemon) {
  const auto pid = find_daemon(daemon).value_or(api::daemon_status{}).pid;
  try {
    daemon.post("/v1/daemon/stop");
  } catch (const daemon_gone&) {
    // Ignored: it stopped before its reply left.
  }
  const auto deadline = std::chrono::steady_clock::now() + handover_time_max;
  while (is_in_use(daemon.home())) {
    if (const auto status = find_daemon(daemon); status && status->pid != pid) {
      return;
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error{fmt::format("The daemon, process {}, has not stopped.", pid)};
    }
    std::this_thread::sleep_for(poll_interval);
  }
}

}  // namespace understudy::cli
