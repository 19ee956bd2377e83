#include "gateway/pacing/allowance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// How late a timer may be without losing any of the rate.
constexpr seconds slack = 10ms;
/// Only another refusal would show that such a limit has been raised.
constexpr auto refusal_memory = 30min;
constexpr double share_regained_per_second = 0.002;

}  // namespace

void allowance::configure(std::optional<double> per_minute) {
  configured_per_second_ = per_minute ? std::optional{*per_minute / 60} : std::nullopt;
}

void allowance::hear_in_headers(clock::time_point now, const limit_report& report) {
  earn_until(now);
  limit_ = report.limit;
  if (report.remaining && report.reset) {
    most_remaining_ = std::max(most_remaining_, *report.remaining);
    longest_reset_ = std::max(longest_reset_, *report.reset);
    const auto used = report.limit - *report.remaining;
    refills_within_a_minute_ |= used > 0 && (*report.reset + 1ms) * (report.limit / used) < 20s;
  }
}

void allowance::hear_in_refusal(clock::time_point now, const limit_report& report) {
  earn_until(now);
  refused_per_second_ = report.limit / 60;
  refused_at_ = now;
}

void allowance::ease_off(clock::time_point now) {
  earn_until(now);
  share_ = std::max(0.98 * share_, 0.5);
}

void allowance::spend(clock::time_point now, double amount) {
  earn_until(now);
  debt_ += amount;
}

clock::time_point allowance::next_start() const {
  const auto rate = per_second();
  if (!rate || debt_ <= 0) {
    return {};
  }
  return as_of_ +
         std::chrono::ceil<clock::duration>(std::min<seconds>(seconds{debt_ / (*rate * share_)}, 1h));
}

std::optional<double> allowance::per_second() const {
  std::optional<double> least;
  const auto reported = limit_ > 0 ? std::optional{limit_ / period().count()} : std::nullopt;
  for (const auto& rate : {configured_per_second_, refused_per_second_, reported}) {
    least = rate && (!least || rate < least) ? rate : least;
  }
  return least;
}

void allowance::earn_until(clock::time_point now) {
  const auto passed = seconds{now - std::exchange(as_of_, now)}.count();
  if (const auto rate = per_second()) {
    debt_ = std::max(debt_ - *rate * share_ * passed, -*rate * slack.count());
  }
  share_ = std::min(share_ + share_regained_per_second * passed, share_max);
  if (now - refused_at_ > refusal_memory) {
    refused_per_second_.reset();
  }
}

// A limit is for a minute unless it is seen to refill much sooner. A guess that is too short drains it, which
// makes the resets longer, and so corrects itself. If little of it is ever free, it is a minute's limit with
// a small burst, whatever the resets say.
seconds allowance::period() const {
  if (!refills_within_a_minute_ || most_remaining_ < 0.09 * limit_) {
    return 1min;
  }
  return seconds{std::clamp(std::ceil(longest_reset_.count() - 0.05), 1.0, 60.0)};
}

}  // namespace understudy::gateway
