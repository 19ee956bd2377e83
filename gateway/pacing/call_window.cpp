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
  const auto comfortable = comfortable_width_.value_or(width_max_);
  width_ =
      std::min(width_ < comfortable ? std::min(width_ + 2, comfortable) : width_ + 0.1 / width_, width_max_);
}

std::size_t call_window::failed(std::uint64_t serial) {
  failed_lately_.insert(serial);
  if (failed_lately_.size() > failures_remembered) {
    failed_lately_.erase(failed_lately_.begin());
  }
  std::size_t streak = 1;
  for (const int step : {-1, 1}) {
    for (auto next = serial + step; streak < outage_streak && failed_lately_.contains(next); next += step) {
      ++streak;
    }
  }
  if (streak >= outage_streak) {
    width_ = 1;
  } else if (streak >= trouble_streak && serial > narrowed_at_serial_) {
    width_ = std::max(width_ / 2, 1.0);
    narrowed_at_serial_ = serial_;
  }
  return streak;
}

void call_window::crowded_out(std::uint64_t serial) {
  if (serial > narrowed_at_serial_) {
    width_ = std::max(static_cast<double>(in_flight_ + 1) / 2, 1.0);
    comfortable_width_ = width_;
    narrowed_at_serial_ = serial_;
  }
}

}  // namespace understudy::gateway
