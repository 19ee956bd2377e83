#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace understudy::daemon {

using cpu_seconds = std::chrono::duration<double>;

inline cpu_seconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

/// A token bucket of CPU time for work that nobody waits for. It fills by a share of the process's own CPU
/// time, or by a share of one core if that is more.
class cpu_allowance {
public:
  static constexpr double share_of_process = 0.025;
  static constexpr double share_of_core = 0.01;
  static constexpr cpu_seconds capacity{1};

  struct clocks {
    cpu_seconds wall = read_clock(CLOCK_MONOTONIC);
    cpu_seconds process = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  };

  explicit cpu_allowance(const clocks& now) : last_{now} {}

  /// Negative after more was spent than there was.
  cpu_seconds balance(const clocks& now) {
    const auto earned =
        std::max(share_of_core * (now.wall - last_.wall), share_of_process * (now.process - last_.process));
    last_ = now;
    return balance_ = std::min(capacity, balance_ + earned);
  }

  void spend(cpu_seconds time) { balance_ -= time; }

private:
  clocks last_;
  cpu_seconds balance_ = capacity;
};

}  // namespace understudy::daemon
