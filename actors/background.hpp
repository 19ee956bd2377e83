#pragma once

#include <thread>

#include "core/progress.hpp"
#include "gateway/mailbox.hpp"

namespace understudy::actors {

/// Runs work that may take hours on a thread of its own. If the waiting coroutine is destroyed, the work's
/// next report of progress throws, and the thread is waited for.
inline task<json> in_background(gateway::mailbox mailbox, std::function<json(const progress_sink&)> work) {
  oneshot<expected<json, std::exception_ptr>> ended;
  const std::jthread worker{[&work, resolve = mailbox.resolver(ended)](const std::stop_token& stop) {
    try {
      resolve(work([&](const progress&) {
        if (stop.stop_requested()) {
          throw std::runtime_error{"The work was cancelled."};
        }
      }));
    } catch (...) {
      resolve(unexpected{std::current_exception()});
    }
  }};
  auto result = co_await ended;
  if (!result) {
    std::rethrow_exception(result.error());
  }
  co_return std::move(*result);
}

}  // namespace understudy::actors
