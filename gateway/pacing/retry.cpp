#include "gateway/pacing/retry.hpp"

#include <algorithm>

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// If no more calls than this are failing, the calls may be the cause and not the provider.
constexpr std::size_t few_calls = 3;

clock::duration patience_for(const fault& fault, const queue_health& health, clock::duration patience) {
  if (fault.cause == fault::kind::rate_limited) {
    return 5 * patience;
  }
  if (health.has_worked) {
    return patience;
  }
  return std::min<clock::duration>(patience, fault.cause == fault::kind::unreachable ? 2s : 15s);
}

/// A time-out may be billed in full and takes minutes, so it counts for more, unless other calls fail too.
int own_failures_for(const fault& fault, bool others_were_answered, bool nearly_alone,
                     bool others_rarely_fail) {
  switch (fault.cause) {
    case fault::kind::timeout:
      return (others_were_answered || nearly_alone ? 1 : 0) * (others_rarely_fail ? 4 : 1);
    case fault::kind::failed:
    case fault::kind::crowded:
      return others_were_answered || nearly_alone ? 1 : 0;
    case fault::kind::overloaded:
    case fault::kind::stale:
      return others_were_answered ? 1 : 0;
    default:
      return 0;
  }
}

}  // namespace

clock::duration exponential_delay(clock::duration shortest, int doublings, clock::duration longest) {
  return std::min(shortest * (1 << std::min(doublings, 16)), longest);
}

std::optional<pause_reason> reason_to_pause(fault::kind cause) {
  switch (cause) {
    case fault::kind::credit:
      return pause_reason::credit;
    case fault::kind::credentials:
      return pause_reason::credentials;
    case fault::kind::misconfigured:
      return pause_reason::provider;
    default:
      return std::nullopt;
  }
}

retry_decision decide_retry(const fault& fault, call_history& history, queue_health& health,
                            clock::time_point now, clock::duration patience) {
  if (const auto reason = reason_to_pause(fault.cause)) {
    return *reason;
  }
  if (fault.cause == fault::kind::rejected) {
    return !health.has_worked && ++health.rejections >= rejections_until_pause
               ? retry_decision{pause_reason::provider}
               : fail_unit{};
  }

  const bool others_were_answered =
      history.answers_at_last_failure.value_or(health.answers) != health.answers;
  health.failing_calls += history.answers_at_last_failure == health.answers ? 0 : 1;
  health.failing_since = health.failing_since.value_or(now);
  history.answers_at_last_failure = health.answers;
  const auto failures_of_others =
      health.failures - std::min<std::uint64_t>(health.failures, history.failures);
  health.failures += fault.cause == fault::kind::rate_limited ? 0 : 1;
  history.own_failures +=
      own_failures_for(fault, others_were_answered, health.has_worked && health.failing_calls <= few_calls,
                       100 * failures_of_others <= health.answers);

  if (history.own_failures >= own_failures_max) {
    return fail_unit{};
  }
  if (now - *health.failing_since > patience_for(fault, health, patience) ||
      fault.retry_after > requested_wait_max) {
    return pause_reason::provider;
  }
  if (fault.cause == fault::kind::rate_limited) {
    return retry_after{};  // The pacer holds back the whole queue.
  }
  const bool at_once = ++history.failures == 1 && fault.cause == fault::kind::stale;
  return retry_after{
      at_once ? 0s
              : std::max(exponential_delay(100ms, history.failures - 1, 5s), fault.retry_after.value_or(0s))};
}

}  // namespace understudy::gateway
