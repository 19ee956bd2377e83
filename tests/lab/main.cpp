// understudyd on a disk that discards unsynced writes, so that killing it simulates a power cut. The disk is
// nearly full while the home has a file called "full", and fails while it has one called "broken".

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "daemon/lifetime.hpp"
#include "tests/store/forgetful_disk.hpp"

int main() try {
  using namespace understudy;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("understudyd"));
  const auto home = config::home::from_environment();
  testing::forgetful_disk disk;
  disk.is_nearly_full = [&] { return exists(home.state_folder / "full"); };
  disk.fails = [&] { return exists(home.state_folder / "broken"); };
  daemon::serve(home, "", &disk);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
