#include "daemon/signals.hpp"

namespace understudy::daemon {

signal_inbox::signal_inbox() {
  sigemptyset(&signals_);
  for (const int handled : {SIGTERM, SIGINT, SIGHUP}) {
    sigaddset(&signals_, handled);
  }
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  // A full disk or a closed pipe is an error to handle, not a reason to die.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) {
    std::signal(ignored, SIG_IGN);
  }
}

signal_inbox::command signal_inbox::next(std::chrono::nanoseconds time) const {
  const auto seconds = floor<std::chrono::seconds>(time);
  const timespec timeout{seconds.count(), (time - seconds).count()};
  const int received = sigtimedwait(&signals_, nullptr, &timeout);
  if (received < 0) {
    return command::none;
  }
  return received == SIGHUP ? command::reload : command::stop;
}

}  // namespace understudy::daemon
