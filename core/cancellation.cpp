#include "core/cancellation.hpp"

#include <utility>

namespace understudy {
namespace {

thread_local cancellation_scope* innermost_scope = nullptr;

}  // namespace

cancellation_scope::cancellation_scope(std::function<void()> check)
    : check_{std::move(check)}, outer_{std::exchange(innermost_scope, this)} {}

cancellation_scope::~cancellation_scope() {
  innermost_scope = outer_;
}

void cancellation_point() {
  if (innermost_scope == nullptr) {
    return;
  }
  if (const auto now = std::chrono::steady_clock::now(); now >= innermost_scope->next_check_) {
    innermost_scope->check_();
    innermost_scope->next_check_ = now + std::chrono::milliseconds{50};
  }
}

}  // namespace understudy
