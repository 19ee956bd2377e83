#pragma once

#include <cstdint>
#include <variant>

#include "core/run_state.hpp"
#include "gateway/dialects/fault.hpp"

// The retry policy: whether a fault leads to a retry, fails one unit or pauses the run. It reads no clock.
namespace understudy::gateway {

/// The recent successes and failures of one run's calls to one model.
struct queue_health {
  /// The number of answers so far. Failures that see the same number have had no success between them.
  std::uint64_t answers = 0;
  /// A call has succeeded, now or before a restart, so a fault is probably not a mistake in the settings.
  bool has_worked = false;
  std::optional<clock::time_point> failing_since;
  std::size_t failing_calls = 0;
  int rejections = 0;

  std::uint64_t failures = 0;

  void answered() { *this = {.answers = answers + 1, .has_worked = true, .failures = failures}; }
};

/// The failures of one call.
struct call_history {
  int failures = 0;
  /// A weighted count of the failures that this call seems to have caused, as opposed to an outage.
  int own_failures = 0;
  std::optional<std::uint64_t> answers_at_last_failure;
};

struct retry_after {
  clock::duration delay{};
};
struct fail_unit {};
using retry_decision = std::variant<retry_after, fail_unit, pause_reason>;

inline constexpr int own_failures_max = 10;
/// If this many calls are rejected and none has been answered, a setting is at fault and the run pauses.
inline constexpr int rejections_until_pause = 50;

/// `shortest`, doubled that many times, but at most `longest`.
clock::duration exponential_delay(clock::duration shortest, int doublings, clock::duration longest);

/// The reason to pause if no call can succeed until the user acts, else nothing.
std::optional<pause_reason> reason_to_pause(fault::kind cause);

/// Records the fault in `history` and `health`, and decides what follows. `patience` is how long an outage
/// may last before the run pauses.
retry_decision decide_retry(const fault& fault, call_history& history, queue_health& health,
                            clock::time_point now, clock::duration patience);

}  // namespace understudy::gateway
