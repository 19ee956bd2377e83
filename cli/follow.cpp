#include "cli/follow.hpp"

#include <fmt/core.h>

#include <csignal>
#include <deque>
#include <thread>

#include "cli/daemon_process.hpp"
#include "cli/describe.hpp"

namespace understudy::cli {
namespace {

using namespace std::chrono_literals;
using steady = std::chrono::steady_clock;

constexpr auto status_interval = 100ms;
constexpr auto notice_interval = 10s;
/// Whoever stopped or supervises the daemon gets this long to start it again.
constexpr auto restart_grace = 3s;
constexpr int restarts_max = 20;

volatile std::sig_atomic_t interrupted = 0;

/// Time left, from the pace of the last few minutes. Unknown if no unit has ended in those.
class finish_forecast {
public:
  std::optional<std::chrono::duration<double>> update(const api::unit_counts& units) {
    const auto now = steady::now();
    const auto left = static_cast<double>(units.total - units.done - units.failed);
    if (samples_.empty() || left != samples_.back().left) {
      samples_.push_back({now, left});
    }
    while (samples_.size() > 2 && now - samples_[1].time > window) {
      samples_.pop_front();
    }
    const auto ended = samples_.front().left - left;
    if (ended <= 0 || left <= 0 || now - samples_.back().time > window) {
      return std::nullopt;
    }
    return (now - samples_.front().time) * (left / ended);
  }

private:
  static constexpr auto window = 3min;

  struct sample {
    steady::time_point time;
    double left;
  };
  std::deque<sample> samples_;
};

void recover_daemon(session& cli, const std::string& run) {
  for (const auto deadline = steady::now() + restart_grace; steady::now() < deadline;) {
    std::this_thread::sleep_for(status_interval);
    if (find_daemon(cli.client())) {
      return;
    }
  }
  // Only a crash leaves the socket behind.
  if (const auto& home = cli.client().home(); home.is_shared || !exists(home.socket())) {
    throw std::runtime_error{
        fmt::format("The daemon was stopped. Run {} goes on when it starts again.", run)};
  }
  cli.out.say("The daemon has died. Starting it again.");
  ensure_daemon(cli.client());
}

/// A paused run's last answers are still being scored for a moment, so it has to look the same twice.
bool has_settled(const api::run_status& status, const json& before) {
  return status.state != run_state::running && status.calls.in_flight == 0 &&
         (status.state == run_state::done || json(status) == before);
}

}  // namespace

void catch_one_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

api::run_status follow(session& cli, const std::string& run) {
  finish_forecast forecast;
  json before;
  std::optional<std::string> last_message;
  bool has_warned = false;
  steady::time_point last_notice;
  for (int restarts = 0;; std::this_thread::sleep_for(status_interval)) {
    api::run_status status;
    try {
      status = cli.daemon().get(run_target(run));
      if (interrupted != 0 && status.state == run_state::running) {
        cli.out.say("Pausing. The calls in flight are paid for, so they are left to end.");
        status = cli.daemon().post(run_target(run, "/pause"));
        interrupted = 0;
      }
    } catch (const daemon_gone&) {
      if (++restarts > restarts_max) {
        throw;
      }
      recover_daemon(cli, run);
      continue;
    }

    const bool is_running = status.state == run_state::running;
    if (is_running && status.message && steady::now() - last_notice > notice_interval &&
        status.message != std::exchange(last_message, status.message)) {
      last_notice = steady::now();
      cli.out.say(*status.message);
    }
    if (is_running && status.warning && !std::exchange(has_warned, true)) {
      cli.out.say(*status.warning);
    }
    cli.out.show_progress(
        describe_progress(status, is_running ? forecast.update(status.units) : std::nullopt));
    if (has_settled(status, before)) {
      cli.out.end_progress();
      return status;
    }
    before = status;
  }
}

exit_status exit_status_of(const api::run_status& status) {
  if (status.state == run_state::done) {
    return status.units.failed == 0 ? exit_status::done : exit_status::done_with_failures;
  }
  return status.state == run_state::paused ? exit_status::paused : exit_status::failed;
}

}  // namespace understudy::cli
