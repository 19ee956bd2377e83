#pragma once

#include <cstdint>
#include <optional>
#include <set>

namespace understudy::gateway {

/// A congestion window: how many calls to one model may be in flight. It widens with each answer and narrows
/// after consecutive failures, but not after an isolated one. Calls get serial numbers as they start.
class call_window {
public:
  /// Faults at random, even in a fifth of all calls, hardly ever make a streak this long.
  static constexpr std::size_t narrowing_streak = 5;
  /// After a streak this long, one call at a time probes for the end of the outage.
  static constexpr std::size_t outage_streak = 20;

  void set_bound(std::size_t calls_max);
  bool has_room() const { return static_cast<double>(in_flight_ + 1) <= width_; }
  std::uint64_t last_serial() const { return serial_; }

  std::uint64_t start();
  void end() { --in_flight_; }

  void answered();
  /// Returns the length of the streak of failed calls that it is part of.
  std::size_t failed(std::uint64_t serial);
  /// Halves the window: the server could not hold the calls in flight, of which this was one.
  void server_was_full(std::uint64_t serial);

private:
  /// Starts small, since a crash leaves every call in flight charged as unconfirmed.
  double width_ = 16;
  double width_max_ = 16;
  /// Above this the window grows slowly.
  std::optional<double> slow_growth_width_;
  std::size_t in_flight_ = 0;
  std::uint64_t serial_ = 0;
  /// Calls up to this serial number failed for the same cause, so their failures are not counted again.
  std::uint64_t narrowed_at_serial_ = 0;
  std::set<std::uint64_t> recent_failures_;
};

}  // namespace understudy::gateway
