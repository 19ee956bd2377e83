#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "gateway/unit_call.hpp"

namespace understudy::actors {

/// Called with all of a reply's text so far, and again periodically while no more arrives. The text may start
/// over, so an earlier value is not always a prefix of a later one.
using text_watcher = std::function<void(const std::string&)>;

/// Where a blocked thread collects the results of its calls, and the text of one as it grows.
class live_calls {
public:
  explicit live_calls(std::size_t count) : results_(count), left_{count} {}

  /// Both may be called from any thread.
  void show(std::string text);
  void finish(std::size_t index, gateway::call_result result);

  /// `watch` runs on this thread, so it blocks no actor. Calls fail once `abandoned`.
  std::vector<gateway::call_result> wait(const text_watcher& watch, const std::atomic<bool>& abandoned);

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> unseen_text_;
  std::vector<gateway::call_result> results_;
  std::size_t left_;
};

}  // namespace understudy::actors
