#include "gateway/pacing/token_bucket.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// How late a timer may be without losing any of the rate.
constexpr seconds slack = 10ms;
/// A limit learned from a 429 is forgotten after this, since nothing would tell us that it had been raised.
constexpr auto refusal_memory = 30min;
constexpr double share_regained_per_second = 0.002;

}  // namespace

void token_bucket::configure(std::optional<double> per_minute) {
  configured_per_second_ = per_minute ? std::optional{*per_minute / 60} : std::nullopt;
}

void token_bucket::update_from_headers(clock::time_point now, const limit_report& report) {
  refill_until(now);
  limit_ = report.limit;
  if (report.remaining && report.reset) {
    most_remaining_ = std::max(most_remaining_, *report.remaining);
    longest_reset_ = std::max(longest_reset_, *report.reset);
    const auto used = report.limit - *report.remaining;
    refills_within_a_minute_ |= used > 0 && (*report.reset + 1ms) * (report.limit / used) < 20s;
  }
}

void token_bucket::update_from_refusal(clock::time_point now, const limit_report& report) {
  refill_until(now);
  refused_per_second_ = report.limit / 60;
  refused_at_ = now;
}

void token_bucket::reduce_share(clock::time_point now) {
  refill_until(now);
  share_ = std::max(0.98 * share_, 0.5);
}

void token_bucket::spend(clock::time_point now, double amount) {
  refill_until(now);
  debt_ += amount;
}

clock::time_point token_bucket::next_start() const {
  const auto rate = per_second();
  if (!rate || debt_ <= 0) {
    return {};
  }
  return as_of_ +
         std::chrono::ceil<clock::duration>(std::min<seconds>(seconds{debt_ / (*rate * share_)}, 1h));
}

std::optional<double> token_bucket::per_second() const {
  std::optional<double> least;
  const auto reported = limit_ > 0 ? std::optional{limit_ / period().count()} : std::nullopt;
  for (const auto& rate : {configured_per_second_, refused_per_second_, reported}) {
    least = rate && (!least || rate < least) ? rate : least;
  }
  return least;
}

void token_bucket::refill_until(clock::time_point now) {
  const auto passed = seconds{now - std::exchange(as_of_, now)}.count();
  if (const auto rate = per_second()) {
    debt_ = std::max(debt_ - *rate * share_ * passed, -*rate * slack.count());
  }
  share_ = std::min(share_ + share_regained_per_second * passed, share_max);
  if (now - refused_at_ > refusal_memory) {
    refused_per_second_.reset();
  }
}

// The period is a minute unless the limit is seen to refill much sooner. Too short an estimate drains the
// limit, which lengthens the reported resets and so corrects the estimate. A limit that is never more than
// slightly free is a minute's limit with a small burst, whatever the resets say.
seconds token_bucket::period() const {
  if (!refills_within_a_minute_ || most_remaining_ < 0.09 * limit_) {
    return 1min;
  }
  return seconds{std::clamp(std::ceil(longest_reset_.count() - 0.05), 1.0, 60.0)};
}

}  // namespace understudy::gateway
