#include "cli/follow.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "cli/daemon_process.hpp"
#include "cli/describe.hpp"

namespace understudy::cli {
namespace {

using namespace std::chrono_literals;
using steady = std::chrono::steady_clock;

constexpr auto check_interval = 100ms;
constexpr auto notice_interval = 10s;
/// Whoever stopped or supervises the daemon gets this long to start it again.
constexpr auto restart_grace = 3s;
constexpr int restarts_max = 20;

std::atomic<bool> interrupted = false;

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
    std::this_thread::sleep_for(check_interval);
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

/// Shows a run's statuses as they come, and pauses it at Ctrl-C. That needs a thread, since the stream of
/// statuses blocks, and may be silent for seconds.
class run_follower {
public:
  run_follower(session& cli, std::string run) : out_{cli.out}, daemon_{cli.daemon()}, run_{std::move(run)} {}

  /// Returns the last status. Throws `daemon_gone`.
  api::run_status read_events() {
    const std::jthread pauser{[this](const std::stop_token& ended) { pause_at_interrupt(ended); }};
    api::run_status status =
        daemon_.get(run_target(run_, "/events"), [this](const json& line) { show(line.at("run")); });
    show(status);
    return status;
  }

private:
  void show(const api::run_status& status) {
    const std::scoped_lock lock{mutex_};
    is_running_ = status.state == run_state::running;
    if (is_running_ && status.message && steady::now() - last_notice_ > notice_interval &&
        status.message != std::exchange(last_message_, status.message)) {
      last_notice_ = steady::now();
      out_.say(*status.message);
    }
    if (is_running_ && status.warning && !std::exchange(has_warned_, true)) {
      out_.say(*status.warning);
    }
    out_.show_progress(
        describe_progress(status, is_running_ ? forecast_.update(status.units) : std::nullopt));
  }

  void say(std::string_view text) {
    const std::scoped_lock lock{mutex_};
    out_.say(text);
  }

  bool wait_for_interrupt(const std::stop_token& ended) {
    std::unique_lock lock{mutex_};
    std::condition_variable_any timer;
    while (!ended.stop_requested()) {
      if (timer.wait_for(lock, ended, check_interval, [this] { return interrupted && is_running_; })) {
        return true;
      }
    }
    return false;
  }

  void pause_at_interrupt(const std::stop_token& ended) try {
    if (wait_for_interrupt(ended)) {
      say("Pausing. The calls in flight are paid for, so they are left to end.");
      daemon_.post(run_target(run_, "/pause"));
      interrupted = false;
    }
  } catch (const daemon_gone&) {
    // Ignored: the stream has ended too, and the next daemon is asked.
  } catch (const std::exception& error) {
    interrupted = false;
    say(error.what());
  }

  console& out_;
  daemon_client& daemon_;
  std::string run_;
  /// Guards `out_` and all below.
  std::mutex mutex_;
  finish_forecast forecast_;
  std::optional<std::string> last_message_;
  steady::time_point last_notice_;
  bool has_warned_ = false;
  bool is_running_ = false;
};

}  // namespace

void catch_one_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

void say_at_interrupt(const char* text) {
  static std::atomic<const char*> message;
  message = text;
  struct sigaction action{};
  action.sa_handler = [](int number) {
    for (const char* part : {"\n", message.load(), "\n"}) {
      std::ignore = write(STDERR_FILENO, part, std::strlen(part));
    }
    std::raise(number);
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

bool is_interrupted() {
  return interrupted;
}

api::run_status follow(session& cli, const std::string& run) {
  run_follower follower{cli, run};
  for (int restarts = 0;;) {
    try {
      auto status = follower.read_events();
      cli.out.end_progress();
      return status;
    } catch (const daemon_gone&) {
      if (++restarts > restarts_max) {
        throw;
      }
      recover_daemon(cli, run);
    }
  }
}

exit_status exit_status_of(const api::run_status& status) {
  if (status.state == run_state::done) {
    return status.units.failed == 0 ? exit_status::done : exit_status::done_with_failures;
  }
  return status.state == run_state::paused ? exit_status::paused : exit_status::failed;
}

}  // namespace understudy::cli
