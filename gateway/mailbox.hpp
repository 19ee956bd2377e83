#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "core/task.hpp"
#include "store/journal.hpp"

namespace understudy::gateway {

/// The system's two clocks. Tests override them.
class time_source {
public:
  virtual ~time_source() = default;

  virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
  virtual std::chrono::system_clock::time_point utc_now() const { return std::chrono::system_clock::now(); }
};

inline constinit const time_source system_time;

/// Gives coroutines an actor's timers and clock, and brings results from other threads back to that actor.
class mailbox {
public:
  using delay = std::chrono::steady_clock::duration;
  using poster = std::function<void(delay, std::function<void()>)>;

  /// `time` is what the poster's delays are measured by. It must outlive every copy of the mailbox.
  explicit mailbox(poster post, const time_source& time = system_time)
      : post_{std::make_shared<const poster>(std::move(post))}, time_{&time} {}

  std::chrono::steady_clock::time_point now() const { return time_->now(); }
  std::chrono::system_clock::time_point utc_now() const { return time_->utc_now(); }

  /// Runs `work` on the actor, unless the actor has ended by then. Safe from any thread.
  void post(std::function<void()> work, delay after = {}) const { (*post_)(after, std::move(work)); }

  /// Like `value.resolver()`, but for any one thread to call.
  template <class T>
  std::function<void(T)> resolver(const oneshot<T>& value) const {
    return [post = post_, resolve = value.resolver()](T result) mutable {
      (*post)({}, [resolve = std::move(resolve), result = std::move(result)]() mutable {
        resolve(std::move(result));
      });
    };
  }

  oneshot<ack> sleep(delay length) const {
    oneshot<ack> awake;
    post([resolve = awake.resolver()] { resolve({}); }, length);
    return awake;
  }

  oneshot<store::commit_result> commit(store::journal& journal, store::transaction changes) const {
    oneshot<store::commit_result> written;
    journal.commit(std::move(changes), resolver(written));
    return written;
  }

private:
  std::shared_ptr<const poster> post_;
  const time_source* time_;
};

}  // namespace understudy::gateway
