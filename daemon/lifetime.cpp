#include "daemon/lifetime.hpp"

#include <sched.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "core/files.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/prometheus.hpp"
#include "daemon/routes/control_api.hpp"
#include "daemon/signals.hpp"
#include "models/model_name.hpp"

namespace understudy::daemon {
namespace {

using namespace std::chrono_literals;

/// Under systemd's default of 90 s, after which it kills.
constexpr auto drain_time_max = 80s;
constexpr auto exit_time_max = 8s;

/// Every call in flight is a connection, and the usual soft limit is 1024.
void allow_many_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

/// The settings in config.toml that are read only at startup.
struct fixed_settings {
  models::server_options local_models;
  std::optional<config::cluster> cluster;
  std::optional<config::address> metrics;
};

fixed_settings read_fixed_settings(const config::home& home) try {
  const config::catalogue catalogue{home};
  const auto& local = catalogue.providers().at("local");
  return {{home.model_servers(), local.in_flight_max, local.context_tokens},
          catalogue.cluster(),
          catalogue.metrics_address()};
} catch (const input_error& error) {
  // The error is reported again when a run is started. Reading old runs needs no settings.
  spdlog::warn("{}", printable(error.what()));
  return {{home.model_servers()}};
}

net::http_server make_api_server(control_api& api, const config::home& home, const service_manager& systemd) {
  const auto handle = [&api](auto& exchange) { api.handle(exchange); };
  if (const auto descriptor = systemd.socket()) {
    return {net::inherited_socket{*descriptor}, handle};
  }
  return {net::unix_socket{home.socket(), home.is_shared}, handle};
}

void work_until_stopped(control_api& api, const actors::engine& engine, const signal_inbox& signals,
                        const service_manager& systemd) {
  for (auto command = signal_inbox::command::none; command != signal_inbox::command::stop;
       command = signals.next(systemd.watchdog_interval().value_or(24h))) {
    if (command == signal_inbox::command::reload) {
      service_manager::report_reloading();
      api.reload();
      service_manager::report_ready();
    }
    if (systemd.watchdog_interval()) {
      // Every call passes through the gateway, so its reply shows that the daemon is alive.
      engine.activity("");
      service_manager::report_alive();
    }
  }
}

void drain(actors::engine& engine, const signal_inbox& signals) {
  const auto deadline = std::chrono::steady_clock::now() + drain_time_max;
  bool announced = false;
  engine.drain([&](std::size_t in_flight) {
    if (!std::exchange(announced, true)) {
      spdlog::info("waiting for {} in flight; signal again to give them up", counted(in_flight, "call"));
    }
    return signals.next(20ms) != signal_inbox::command::stop && std::chrono::steady_clock::now() < deadline;
  });
}

/// Exits the process if the shutdown after `start` takes too long, or at another signal. All state is on disk
/// by then.
class exit_deadline {
public:
  explicit exit_deadline(const signal_inbox& signals) : signals_{signals} {}

  void start() {
    watcher_ = std::jthread{[this](const std::stop_token& finished) {
      const auto deadline = std::chrono::steady_clock::now() + exit_time_max;
      while (!finished.stop_requested()) {
        if (signals_.next(20ms) == signal_inbox::command::stop ||
            std::chrono::steady_clock::now() > deadline) {
          spdlog::warn("stopped with work under way");
          std::_Exit(0);
        }
      }
    }};
  }

private:
  const signal_inbox& signals_;
  std::jthread watcher_;
};

/// Threads started during this object's life use SCHED_BATCH, unless the daemon was given a policy. A woken
/// thread then does not preempt its waker, so each handles many calls in a row, with warm caches.
class batch_scheduling {
public:
  batch_scheduling() { change_to(SCHED_BATCH); }
  batch_scheduling(const batch_scheduling&) = delete;
  batch_scheduling& operator=(const batch_scheduling&) = delete;
  ~batch_scheduling() { change_to(SCHED_OTHER); }

private:
  void change_to(int policy) const {
    if (const sched_param usual{}; is_ours_to_change_) {
      sched_setscheduler(0, policy, &usual);
    }
  }

  bool is_ours_to_change_ = sched_getscheduler(0) == SCHED_OTHER;
};

/// The threads that answer commands are started later, and so keep the usual scheduling.
actors::engine start_engine(const config::home& home, const fixed_settings& fixed, rocksdb::Env* disk) {
  const batch_scheduling for_its_threads;
  return {std::make_unique<store::journal>(home.store(), disk), fixed.local_models, fixed.cluster};
}

}  // namespace

file_lock lock_home(const config::home& home) {
  home.create();
  // A daemon that was just killed may take a moment to release the lock.
  for (int tries = 0; tries < 20; ++tries) {
    if (auto lock = file_lock::try_take(home.lock_file())) {
      return std::move(*lock);
    }
    std::this_thread::sleep_for(50ms);
  }
  throw std::runtime_error{
      fmt::format("Another understudyd is already running on {}. Use that one, stop it with "
                  "`understudy daemon stop`, or set UNDERSTUDY_HOME to another folder.",
                  home.state_folder.string())};
}

void serve(const config::home& home, std::string_view run_to_pause, rocksdb::Env* disk) {
  const signal_inbox signals;
  exit_deadline deadline{signals};
  const service_manager systemd;
  umask(S_IRWXG | S_IRWXO);
  allow_many_connections();
  const auto lock = lock_home(home);
  if (home.is_shared) {
    models::confine_model_paths({home.offered_models(), home.tuned_models()});
  }

  const auto fixed = read_fixed_settings(home);
  auto engine = start_engine(home, fixed, disk);
  const auto metrics = fixed.metrics ? serve_metrics(*fixed.metrics, engine) : nullptr;
  std::once_flag asked_to_stop;
  control_api api{home, engine, systemd, run_to_pause,
                  [&] { std::call_once(asked_to_stop, [] { kill(getpid(), SIGTERM); }); }};
  const auto server = make_api_server(api, home, systemd);
  spdlog::info("understudyd {} is listening on {}", version(), home.socket().string());
  service_manager::report_ready();

  work_until_stopped(api, engine, signals, systemd);
  std::call_once(asked_to_stop, [] {});
  api.announce_stop();
  service_manager::report_stopping();
  spdlog::info("stopping");
  drain(engine, signals);
  deadline.start();
}

}  // namespace understudy::daemon
