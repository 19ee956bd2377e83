#pragma once

#include <cstdint>
#include <optional>
#include <set>

namespace understudy::gateway {

/// How many calls to one model may be in flight. It widens with every answer, and narrows when calls fail one
/// after another, but not for the odd fault. Calls are numbered in the order of their starts.
class call_window {
public:
  /// Faults at random, even in a fifth of all calls, hardly ever make a streak this long.
  static constexpr std::size_t trouble_streak = 5;
  /// From here on, one call at a time looks for the end of the outage.
  static constexpr std::size_t outage_streak = 20;

  void set_bound(std::size_t calls_max);
  bool has_room() const { return static_cast<double>(in_flight_ + 1) <= width_; }
  std::uint64_t last_serial() const { return serial_; }

  std::uint64_t start();
  void end() { --in_flight_; }

  void answered();
  /// Returns the length of the streak of failed calls that it is part of.
  std::size_t failed(std::uint64_t serial);
  /// The server had no room for the calls in flight, of which this was one.
  void crowded_out(std::uint64_t serial);

private:
  /// A crash leaves every call in flight charged as unconfirmed, so a start is cautious.
  double width_ = 16;
  double width_max_ = 16;
  /// Above this the window grows slowly.
  std::optional<double> comfortable_width_;
  std::size_t in_flight_ = 0;
  std::uint64_t serial_ = 0;
  /// Calls that had started by then met the same trouble, and tell nothing new.
  std::uint64_t narrowed_at_serial_ = 0;
  std::set<std::uint64_t> failed_lately_;
};

}  // namespace understudy::gateway
