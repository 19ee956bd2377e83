#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

// Coroutines for code that stays on one actor. Nothing here is safe across threads.
// A coroutine takes its parameters by value unless they plainly outlive it.
namespace understudy {
namespace detail {

template <class T>
struct task_result {
  std::optional<T> value;
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }
};

template <>
struct task_result<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

/// A coroutine that starts when awaited, and gives its result or its exception to the awaiter.
template <class T = void>
class [[nodiscard]] task {
public:
  struct promise_type : detail::task_result<T> {
    struct resume_waiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().waiter;
      }
    };

    std::coroutine_handle<> waiter = std::noop_coroutine();
    std::exception_ptr failure;

    task get_return_object() { return task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    resume_waiter final_suspend() noexcept { return {}; }
    void unhandled_exception() { failure = std::current_exception(); }
  };

  task(task&& other) noexcept : frame_{std::exchange(other.frame_, nullptr)}, started_{other.started_} {}
  task& operator=(task&&) = delete;
  ~task() {
    if (frame_) {
      frame_.destroy();
    }
  }

  /// Runs it until it first waits, without waiting for it.
  void start() {
    if (!std::exchange(started_, true)) {
      frame_.resume();
    }
  }

  bool await_ready() const { return false; }

  // Symmetric transfer is no tail call in unoptimised builds, so a long replay would overflow the stack.
  // Running the child from here lets one that finishes at once simply return.
  bool await_suspend(std::coroutine_handle<> waiter) {
    start();
    frame_.promise().waiter = waiter;
    return !frame_.done();
  }

  T await_resume() {
    if (frame_.promise().failure) {
      std::rethrow_exception(frame_.promise().failure);
    }
    return frame_.promise().take();
  }

private:
  explicit task(std::coroutine_handle<promise_type> frame) : frame_{frame} {}

  std::coroutine_handle<promise_type> frame_;
  bool started_ = false;
};

/// Runs the tasks concurrently, and gives their results in order. The first exception in that order cancels
/// the rest.
template <class T>
task<std::vector<T>> when_all(std::vector<task<T>> tasks) {
  for (auto& work : tasks) {
    work.start();
  }
  std::vector<T> results;
  results.reserve(tasks.size());
  for (auto& work : tasks) {
    results.push_back(co_await work);
  }
  co_return results;
}

/// The result of a task that never suspends, as under a scripted or counting context.
template <class T>
T run_now(task<T> work) {
  if (work.await_suspend(std::noop_coroutine())) {
    std::terminate();
  }
  return work.await_resume();
}

/// A value that a callback will deliver later: hand out `resolver()`, then `co_await` this.
template <class T>
class [[nodiscard]] oneshot {
public:
  /// A function of one `T`. It does nothing if the waiting coroutine has been destroyed, or when called
  /// again.
  auto resolver() const {
    return [weak = std::weak_ptr{slot_}](T value) {
      if (const auto target = weak.lock(); target && !target->value) {
        target->value.emplace(std::move(value));
        target->waiter.resume();
      }
    };
  }

  bool await_ready() const { return slot_->value.has_value(); }
  void await_suspend(std::coroutine_handle<> waiter) { slot_->waiter = waiter; }
  T await_resume() { return std::move(*slot_->value); }

private:
  struct slot {
    std::optional<T> value;
    std::coroutine_handle<> waiter = std::noop_coroutine();
  };

  std::shared_ptr<slot> slot_ = std::make_shared<slot>();
};

/// The value of a `oneshot` or a reply that carries no data.
struct ack {};

/// Coroutines that wait for the same event.
class wait_list {
public:
  oneshot<ack> join() {
    oneshot<ack> woken;
    waiting_.emplace_back(woken.resolver());
    return woken;
  }

  void wake_all() {
    for (const auto& wake : std::exchange(waiting_, {})) {
      wake({});
    }
  }

private:
  std::vector<std::function<void(ack)>> waiting_;
};

/// Owns running tasks, and destroys those still suspended when it is cleared or destroyed.
class task_scope {
public:
  task_scope() = default;
  task_scope(const task_scope&) = delete;
  task_scope& operator=(const task_scope&) = delete;
  ~task_scope() { clear(); }

  /// Runs `work` until it first waits. An exception that leaves it stops the process.
  void start(task<> work) { adopt(std::move(work)); }

  void clear() {
    while (!frames_.empty()) {
      std::coroutine_handle<>{frames_.front()}.destroy();
    }
  }

private:
  struct adopted {
    struct promise_type {
      promise_type(task_scope& scope, task<>&)
          : owner{scope},
            position{owner.frames_.insert(owner.frames_.end(),
                                          std::coroutine_handle<promise_type>::from_promise(*this))} {}
      ~promise_type() { owner.frames_.erase(position); }

      adopted get_return_object() { return {}; }
      std::suspend_never initial_suspend() { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() { std::terminate(); }

      task_scope& owner;
      std::list<std::coroutine_handle<>>::iterator position;
    };
  };

  adopted adopt(task<> work) { co_await work; }

  std::list<std::coroutine_handle<>> frames_;
};

}  // namespace understudy
