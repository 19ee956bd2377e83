#include "gateway/pacing/call_window.hpp"

#include <algorithm>

namespace understudy::gateway {
namespace {

constexpr std::size_t failures_remembered = 1024;

}  // namespace

void call_window::set_bound(std::size_t calls_max) {
  width_max_ = static_cast<double>(calls_max);
  width_ = std::min(width_, width_max_);
}

std::uint64_t call_window::start() {
  ++in_flight_;
  return ++serial_;
}

void call_window::answered() {
  const auto threshold = slow_growth_width_.value_or(width_max_);
  width_ = std::min(width_ < threshold ? std::min(width_ + 2, threshold) : width_ + 0.1 / width_, width_max_);
}

std::size_t call_window::failed(std::uint64_t serial) {
  recent_failures_.insert(serial);
  if (recent_failures_.size() > failures_remembered) {
    recent_failures_.erase(recent_failures_.begin());
  }
  std::size_t streak = 1;
  for (const int step : {-1, 1}) {
    for (auto next = serial + step; streak < outage_streak && recent_failures_.contains(next); next += step) {
      ++streak;
    }
  }
  if (streak >= outage_streak) {
    width_ = 1;
  } else if (streak >= narrowing_streak && serial > narrowed_at_serial_) {
    width_ = std::max(width_ / 2, 1.0);
    narrowed_at_serial_ = serial_;
  }
  return streak;
}

void call_window::server_was_full(std::uint64_t serial) {
  if (serial > narrowed_at_serial_) {
    width_ = std::max(static_cast<double>(in_flight_ + 1) / 2, 1.0);
    slow_growth_width_ = width_;
    narrowed_at_serial_ = serial_;
  }
}

}  // namespace understudy::gateway
