#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "gateway/mailbox.hpp"

namespace understudy::gateway {

/// Takes the place of an actor: runs what is posted to its mailbox on the test's thread, and jumps from one
/// timer to the next.
class virtual_time final : public time_source {
public:
  explicit virtual_time(store::journal& journal) : journal_{journal} {}
  /// Commits that are still queued post their results here.
  ~virtual_time() override { wait_for_commits(); }

  std::chrono::steady_clock::time_point now() const override {
    return std::chrono::steady_clock::time_point{std::chrono::hours{1} + elapsed_};
  }
  std::chrono::system_clock::time_point utc_now() const override { return start_ + elapsed_; }

  mailbox new_mailbox() {
    return mailbox{[this](mailbox::delay after, std::function<void()> work) {
                     const std::scoped_lock lock{mutex_};
                     pending_.emplace(elapsed_ + after, std::move(work));
                   },
                   *this};
  }

  /// Runs all work that is due within `duration`. The disk takes no virtual time.
  void advance(mailbox::delay duration) {
    const auto end = elapsed_ + duration;
    while (const auto work = next_until(end)) {
      work();
    }
    elapsed_ = end;
  }

private:
  /// The journal reports commits in order, so all earlier results have been posted when this returns.
  void wait_for_commits() { journal_.commit(std::move(store::transaction{}.unsynced())); }

  std::function<void()> next_until(mailbox::delay end) {
    wait_for_commits();
    const std::scoped_lock lock{mutex_};
    if (pending_.empty() || pending_.begin()->first > end) {
      return nullptr;
    }
    auto next = pending_.extract(pending_.begin());
    elapsed_ = next.key();
    return std::move(next.mapped());
  }

  store::journal& journal_;
  std::chrono::sys_days start_{std::chrono::year{2026} / 6 / 1};
  mailbox::delay elapsed_{};
  std::mutex mutex_;
  std::multimap<mailbox::delay, std::function<void()>> pending_;
};

}  // namespace understudy::gateway
