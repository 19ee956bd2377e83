#include "tests/provider/rate_limit.hpp"

#include <fmt/format.h>

#include <cmath>

namespace understudy::testing {

bool rate_limit::admit(seconds now, double amount, http_headers& headers) {
  expire_until(now.count());
  const bool fits = used_ + amount <= capacity();
  if (fits) {
    used_ += amount;
    if (terms_.enforced == kind::sliding_window) {
      taken_.emplace_back(now.count(), amount);
    }
  } else {
    const auto wait =
        terms_.enforced == kind::bucket ? amount / terms_.per_second : time_until_reset(now.count());
    headers.emplace_back("retry-after", fmt::format("{}", std::max(std::ceil(wait), 1.0)));
  }
  if (!terms_.name.empty()) {
    const auto add = [&](std::string_view part, double value, std::string_view unit) {
      headers.emplace_back(fmt::format("x-ratelimit-{}-{}", part, terms_.name),
                           fmt::format("{:.0f}{}", value, unit));
    };
    add("limit", terms_.per_second * terms_.stated_period_s, "");
    add("remaining", std::floor(capacity() - used_), "");
    add("reset", 1000 * time_until_reset(now.count()), "ms");
  }
  return fits;
}

void rate_limit::expire_until(double now) {
  if (terms_.enforced == kind::bucket) {
    used_ = std::max(used_ - terms_.per_second * (now - as_of_), 0.0);
  } else if (terms_.enforced == kind::fixed_window &&
             std::floor(now / terms_.period_s) != std::floor(as_of_ / terms_.period_s)) {
    used_ = 0;
  }
  for (; !taken_.empty() && taken_.front().first <= now - terms_.period_s; taken_.pop_front()) {
    used_ -= taken_.front().second;
  }
  as_of_ = now;
}

double rate_limit::time_until_reset(double now) const {
  if (terms_.enforced == kind::fixed_window) {
    return terms_.period_s - std::fmod(now, terms_.period_s);
  }
  return taken_.empty() ? used_ / terms_.per_second : taken_.back().first + terms_.period_s - now;
}

}  // namespace understudy::testing
