#pragma once

#include <exception>

namespace understudy::datasets {

/// Carries an exception past a C library's frames, which would leak if it unwound them.
class callback_guard {
public:
  /// False if `action` throws, or an earlier one has.
  template <class Action>
  bool run(const Action& action) noexcept {
    try {
      if (!error_) {
        action();
      }
    } catch (...) {
      error_ = std::current_exception();
    }
    return !error_;
  }

  /// Call this once the library has returned.
  void rethrow() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

private:
  std::exception_ptr error_;
};

}  // namespace understudy::datasets
