#include <CLI/CLI.hpp>

#include <csignal>

#include "actors/cluster/worker.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/backup.hpp"
#include "daemon/lifetime.hpp"
#include "daemon/logging.hpp"
#include "daemon/recovery.hpp"
#include "daemon/runs/evaluators.hpp"

/// jemalloc's settings, which MALLOC_CONF overrides. Thousands of calls in flight touch memory all over the
/// heap, and huge pages spare them the address look-ups. Each arena wastes part of one, so there are few.
extern "C" const char* const malloc_conf = "thp:always,narenas:2";

namespace understudy::daemon {
namespace {

struct options {
  bool is_shared = false;
  std::string run_to_pause;
  std::optional<std::filesystem::path> backup;
  bool recovers = false;
  std::optional<std::string> coordinator;
  std::filesystem::path certificates;
  unsigned evaluators = 0;
};

/// Nothing if it has only printed help or the version.
std::optional<options> read_options(int argc, char** argv) {
  options arguments;
  CLI::App app{
      "Runs the Understudy daemon in the foreground. `understudy` starts one by itself when it needs to.",
      "understudyd"};
  app.set_version_flag("--version", fmt::format("understudyd {}", version()));
  app.footer(
      "UNDERSTUDY_HOME: one folder for config.toml, the store and the socket (default: the XDG folders)\n"
      "UNDERSTUDY_LOG: debug, info, warn or error (default: info)");
  auto* const shared =
      app.add_flag("--system", arguments.is_shared, "Serve a group of users, from /var/lib/understudy");
  auto* const pause =
      app.add_option("--pause", arguments.run_to_pause, "Runs that were running go on, but for this one")
          ->type_name("RUN");
  auto* const join =
      app.add_option("--join", arguments.coordinator, "Be a worker, and score texts for that daemon")
          ->type_name("HOST:PORT")
          ->excludes(pause, shared);
  app.add_option("--restore", arguments.backup, "Only put a backup into a home that has no store")
      ->type_name("FILE")
      ->excludes(pause, join);
  app.add_flag("--recover", arguments.recovers, "Only make a store whose log is damaged open again")
      ->excludes(pause, join, "--restore");
  app.add_option("--certificates", arguments.certificates,
                 "The worker's (default: cluster/worker, beside config.toml)")
      ->type_name("DIR")
      ->needs(join);
  app.add_option("--evaluators", arguments.evaluators, "How many the worker has (default: one for each core)")
      ->check(CLI::Range(1, 1024))
      ->needs(join);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw input_error{"{}. --help shows the usage.", error.what()};
  }
  return arguments;
}

void start(const options& arguments) {
  start_logging();
  if (!arguments.coordinator) {
    const auto home = arguments.is_shared ? config::home::of_system() : config::home::from_environment();
    if (arguments.backup) {
      std::puts(to_text(restore_backup(*arguments.backup, home)).c_str());
    } else if (arguments.recovers) {
      std::puts(to_text(recover_store(home)).c_str());
    } else {
      serve(home, arguments.run_to_pause);
    }
    return;
  }
  const auto cluster =
      config::cluster::at(*arguments.coordinator, arguments.certificates.empty()
                                                      ? config::home::from_environment().cluster() / "worker"
                                                      : arguments.certificates);
  if (!cluster) {
    throw input_error{"--join takes the coordinator's host and port, as in --join 10.0.0.1:7642."};
  }
  std::signal(SIGPIPE, SIG_IGN);
  actors::run_worker(*cluster, arguments.evaluators, evaluator_from);
}

}  // namespace
}  // namespace understudy::daemon

int main(int argc, char** argv) try {
  if (const auto arguments = understudy::daemon::read_options(argc, argv)) {
    understudy::daemon::start(*arguments);
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(("understudyd: " + understudy::printable(error.what()) + '\n').c_str(), stderr);
  return dynamic_cast<const understudy::input_error*>(&error) ? 2 : 1;
}
