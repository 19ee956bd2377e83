#include "gateway/pacing/inferred_rate_limit.hpp"

#include <algorithm>
#include <cmath>

namespace understudy::gateway {

void inferred_rate_limit::start(clock::time_point now) {
  using namespace std::chrono_literals;
  starts_.push_back(now);
  while (now - starts_.front() > 1min) {
    starts_.pop_front();
  }
  if (const auto rate = ceiling(now)) {
    next_start_ = std::max(next_start_, now - 10ms) + std::chrono::ceil<clock::duration>(seconds{1 / *rate});
  }
}

void inferred_rate_limit::refused(clock::time_point now, clock::time_point started, bool in_a_row,
                                  seconds wait) {
  using namespace std::chrono_literals;
  // The Retry-After hints at the limit's period. Nothing is known of the time before our first call.
  period_ = std::max<seconds>({ceiling(now) ? period_ : 1s, wait > 2s ? 10s : 1s, wait > 10s ? 1min : 1s});
  const auto observed =
      starts_.empty() ? period_ : std::clamp<seconds>(started - starts_.front() + wait, 1s, period_);
  if (const auto refused_start = std::ranges::lower_bound(starts_, started);
      refused_start != starts_.end() && *refused_start == started) {
    starts_.erase(refused_start);
  }
  const auto since = started - std::chrono::ceil<clock::duration>(period_);
  const auto recent =
      static_cast<double>(starts_.end() - std::ranges::upper_bound(starts_, since)) / observed.count();
  auto estimate = recent;
  if (in_a_row) {
    // The last period may have straddled two of the provider's.
    floor_per_second_ = recent / 2;
  } else {
    const bool is_soon = now - blocked_until_ < 5 * period_ && ceiling(now) <= accepted_per_second_;
    estimate *= is_soon ? 0.93 : 0.98;
    if (!ceiling(now) || started < blocked_until_ || recent < 0.9 * accepted_per_second_ ||
        estimate < floor_per_second_) {
      return;
    }
  }
  if (started >= blocked_until_) {
    const bool is_the_same = std::abs(estimate - accepted_per_second_) < 0.3 * estimate;
    doubling_time_ = is_the_same ? std::clamp(3 * doubling_time_, 6 * period_, 120 * period_) : 6s;
  }
  accepted_per_second_ = estimate;
  blocked_until_ = now + std::chrono::ceil<clock::duration>(std::min(wait, period_));
}

std::optional<double> inferred_rate_limit::ceiling(clock::time_point now) const {
  if (accepted_per_second_ == 0 || now - blocked_until_ >= 3 * doubling_time_) {
    return std::nullopt;
  }
  return 0.97 * accepted_per_second_ *
         std::exp2(std::pow(std::max((now - blocked_until_) / doubling_time_, 0.0), 2));
}

}  // namespace understudy::gateway
