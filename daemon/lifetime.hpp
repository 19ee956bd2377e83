#pragma once

#include "config/home.hpp"
#include "core/files.hpp"

namespace rocksdb {
class Env;
}

namespace understudy::daemon {

/// Creates the home if necessary, and locks it. Throws if a daemon holds the lock.
file_lock lock_home(const config::home& home);

/// Runs the daemon until SIGTERM, SIGINT or a request to stop, and then waits for the calls in flight. SIGHUP
/// reloads the settings. Call it before any thread is started. Throws if the home is in use or cannot be
/// opened. The run whose id starts with `run_to_pause` is paused, not restarted. `disk` is for tests that
/// lose writes.
void serve(const config::home& home, std::string_view run_to_pause, rocksdb::Env* disk = nullptr);

}  // namespace understudy::daemon
