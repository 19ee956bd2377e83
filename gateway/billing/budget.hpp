#pragma once

#include <optional>

#include "core/error.hpp"

namespace understudy::gateway {

/// Whether an amount fits a budget.
enum class fit { now, once_others_settle, never };

/// A ceiling on money or on calls. Every charge is reserved first, so charged + reserved stays within the
/// limit unless a provider bills more than the reserved bound.
template <class Amount>
class budget {
public:
  budget() = default;
  explicit budget(Amount already_charged) : charged_{already_charged} {}

  void set_limit(std::optional<Amount> limit) { limit_ = limit; }
  std::optional<Amount> limit() const { return limit_; }
  Amount charged() const { return charged_; }

  fit fits(Amount amount) const {
    if (!limit_ || amount == Amount{} || charged_ + reserved_ + amount <= *limit_) {
      return fit::now;
    }
    return reserved_ > Amount{} ? fit::once_others_settle : fit::never;
  }

  /// Whether the amount would fit if every reservation were released.
  bool could_fit(Amount amount) const {
    return !limit_ || amount == Amount{} || charged_ + amount <= *limit_;
  }

  void reserve(Amount amount) {
    ensure(fits(amount) == fit::now, "a reservation fits its budget");
    reserved_ += amount;
  }

  /// Ends a reservation. Charging nothing releases it.
  void settle(Amount reserved, Amount charged) {
    ensure(reserved <= reserved_, "only what was reserved is settled");
    reserved_ -= reserved;
    charged_ += charged;
  }

  /// Turns a sum that was counted as charged back into the reservation that it was before a restart.
  void reopen(Amount amount) {
    charged_ -= amount;
    reserved_ += amount;
  }

private:
  std::optional<Amount> limit_;
  Amount charged_{};
  Amount reserved_{};
};

}  // namespace understudy::gateway
