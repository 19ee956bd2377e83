#pragma once

#include <chrono>
#include <deque>

#include "core/http.hpp"

namespace understudy::testing {

/// A rate limit, enforced and reported as real providers do. The caller supplies the time.
class rate_limit {
public:
  using seconds = std::chrono::duration<double>;
  enum class kind { bucket, fixed_window, sliding_window };

  struct terms {
    kind enforced = kind::bucket;
    double per_second = 100;
    /// The period over which it is enforced, and the one for which its headers state it.
    double period_s = 1;
    double stated_period_s = 1;
    /// "requests" or "tokens". With "", it sends no header but Retry-After.
    std::string name = "requests";
  };

  explicit rate_limit(terms terms) : terms_{std::move(terms)} {}

  /// Uses the amount if it fits, and adds the rate-limit headers for the resulting state.
  bool admit(seconds now, double amount, http_headers& headers);

private:
  double capacity() const { return terms_.per_second * terms_.period_s; }
  void expire_until(double now);
  double time_until_reset(double now) const;

  terms terms_;
  double used_ = 0;
  double as_of_ = 0;
  std::deque<std::pair<double, double>> taken_;
};

}  // namespace understudy::testing
