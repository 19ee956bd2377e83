#pragma once

#include <cstdint>
#include <variant>

#include "core/run_state.hpp"
#include "gateway/fault.hpp"

// Whether a fault means trying again, failing one unit or pausing the run. No clock is read here.
namespace understudy::gateway {

/// How one run's calls to one model have been going.
struct track_record {
  /// Counts answers, and so names the stretch of trouble since the last one.
  std::uint64_t answers = 0;
  /// It has worked, now or before a restart, so trouble is more likely to pass than to be a mistake.
  bool proven = false;
  std::optional<clock::time_point> troubled_since;
  std::size_t troubled_calls = 0;
  int rejections = 0;

  std::uint64_t failures = 0;

  void answered() { *this = {.answers = answers + 1, .proven = true, .failures = failures}; }
};

/// What one call has been through.
struct call_history {
  int failures = 0;
  /// Failures that seem to be its own doing, not an outage's.
  int strikes = 0;
  std::optional<std::uint64_t> answers_at_last_failure;
};

struct retry_after {
  clock::duration delay{};
};
struct fail_unit {};
using verdict = std::variant<retry_after, fail_unit, pause_reason>;

inline constexpr int strikes_max = 10;
/// With this many rejected and none ever answered, the fault is in a setting and not in the units.
inline constexpr int rejections_until_pause = 50;

/// `shortest`, doubled that many times, but at most `longest`.
clock::duration back_off(clock::duration shortest, int doublings, clock::duration longest);

/// Nothing unless no call can succeed until somebody acts.
std::optional<pause_reason> reason_to_pause(fault::kind cause);

/// Notes the fault in both records and decides. `patience` is how long an outage may last.
verdict judge(const fault& met, call_history& call, track_record& run, clock::time_point now,
              clock::duration patience);

}  // namespace understudy::gateway
