#pragma once

#include <chrono>
#include <csignal>

namespace understudy::daemon {

/// Blocks the signals that control the daemon, for this thread and those it starts, so that it can wait for
/// them.
class signal_inbox {
public:
  enum class command { none, stop, reload };

  signal_inbox();

  /// Waits for a signal, for at most `time`.
  command next(std::chrono::nanoseconds time) const;

private:
  sigset_t signals_{};
};

}  // namespace understudy::daemon
