#pragma once

#include <chrono>
#include <functional>

namespace understudy {

/// While this object exists, work on its thread can be cancelled at any `cancellation_point`.
class cancellation_scope {
public:
  /// `check` throws if the work is no longer wanted. It is called at most 20 times a second.
  explicit cancellation_scope(std::function<void()> check);
  cancellation_scope(const cancellation_scope&) = delete;
  cancellation_scope& operator=(const cancellation_scope&) = delete;
  ~cancellation_scope();

private:
  friend void cancellation_point();

  std::function<void()> check_;
  std::chrono::steady_clock::time_point next_check_;
  cancellation_scope* outer_;
};

/// For loops whose length the user's input decides. It throws what the thread's `cancellation_scope` throws,
/// and does nothing outside one.
void cancellation_point();

}  // namespace understudy
