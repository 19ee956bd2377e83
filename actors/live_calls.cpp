#include "actors/live_calls.hpp"

namespace understudy::actors {

void live_calls::show(std::string text) {
  const std::scoped_lock lock{mutex_};
  unseen_text_ = std::move(text);
  changed_.notify_one();
}

void live_calls::finish(std::size_t index, gateway::call_result result) {
  const std::scoped_lock lock{mutex_};
  results_[index] = std::move(result);
  --left_;
  changed_.notify_one();
}

std::vector<gateway::call_result> live_calls::wait(const text_watcher& watch,
                                                   const std::atomic<bool>& abandoned) {
  std::optional<std::string> text;
  for (std::unique_lock lock{mutex_}; !abandoned;) {
    changed_.wait_for(lock, std::chrono::milliseconds{200}, [&] { return left_ == 0 || unseen_text_; });
    if (unseen_text_) {
      text = std::exchange(unseen_text_, std::nullopt);
    } else if (left_ == 0) {
      return std::move(results_);
    }
    if (text) {
      lock.unlock();
      watch(*text);
      lock.lock();
    }
  }
  return {unexpected{gateway::call_failure{gateway::call_failure::scope::run,
                                           std::string{gateway::daemon_is_stopping}, pause_reason::user}}};
}

}  // namespace understudy::actors
