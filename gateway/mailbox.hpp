#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "core/task.hpp"
#include "store/journal.hpp"

namespace understudy::gateway {

/// The way back onto an actor from a timer or another thread, for coroutines that know nothing of CAF.
class mailbox {
public:
  using delay = std::chrono::steady_clock::duration;
  using poster = std::function<void(delay, std::function<void()>)>;

  explicit mailbox(poster post) : post_{std::make_shared<const poster>(std::move(post))} {}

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
};

}  // namespace understudy::gateway
