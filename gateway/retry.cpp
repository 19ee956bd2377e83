#include "gateway/retry.hpp"

#include <algorithm>

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// While no more calls than this are failing, it may be they and not the provider.
constexpr std::size_t few_calls = 3;

clock::duration patience_for(const fault& met, const track_record& run, clock::duration patience) {
  if (met.cause == fault::kind::rate_limited) {
    return 5 * patience;
  }
  if (run.proven) {
    return patience;
  }
  return std::min<clock::duration>(patience, met.cause == fault::kind::unreachable ? 2s : 15s);
}

/// A time-out may be billed in full and takes minutes, so it counts for more, unless other calls fail too.
int strikes_for(const fault& met, bool others_were_answered, bool nearly_alone, bool others_are_calm) {
  switch (met.cause) {
    case fault::kind::timeout:
      return (others_were_answered || nearly_alone ? 1 : 0) * (others_are_calm ? 4 : 1);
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

clock::duration back_off(clock::duration shortest, int doublings, clock::duration longest) {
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

verdict judge(const fault& met, call_history& call, track_record& run, clock::time_point now,
              clock::duration patience) {
  if (const auto reason = reason_to_pause(met.cause)) {
    return *reason;
  }
  if (met.cause == fault::kind::rejected) {
    return !run.proven && ++run.rejections >= rejections_until_pause ? verdict{pause_reason::provider}
                                                                     : fail_unit{};
  }

  const bool others_were_answered = call.answers_at_last_failure.value_or(run.answers) != run.answers;
  run.troubled_calls += call.answers_at_last_failure == run.answers ? 0 : 1;
  run.troubled_since = run.troubled_since.value_or(now);
  call.answers_at_last_failure = run.answers;
  const auto failures_of_others = run.failures - std::min<std::uint64_t>(run.failures, call.failures);
  run.failures += met.cause == fault::kind::rate_limited ? 0 : 1;
  call.strikes += strikes_for(met, others_were_answered, run.proven && run.troubled_calls <= few_calls,
                              100 * failures_of_others <= run.answers);

  if (call.strikes >= strikes_max) {
    return fail_unit{};
  }
  if (now - *run.troubled_since > patience_for(met, run, patience) || met.retry_after > requested_wait_max) {
    return pause_reason::provider;
  }
  if (met.cause == fault::kind::rate_limited) {
    return retry_after{};  // The pacer holds back the whole queue.
  }
  const bool at_once = ++call.failures == 1 && met.cause == fault::kind::stale;
  return retry_after{
      at_once ? 0s : std::max(back_off(100ms, call.failures - 1, 5s), met.retry_after.value_or(0s))};
}

}  // namespace understudy::gateway
