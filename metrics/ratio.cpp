#include "metrics/ratio.hpp"

#include <algorithm>
#include <cmath>

#include "metrics/statistics.hpp"

namespace understudy::metrics {

void ratio_estimator::add(double size, double amount) {
  ++count_;
  sizes_ += size;
  amounts_ += amount;
  squared_sizes_ += size * size;
  squared_amounts_ += amount * amount;
  products_ += size * amount;
}

// The interval is symmetric in the logarithm, since a small sample of skewed amounts more often falls short.
double ratio_estimator::margin(double level, double others) const {
  constexpr double margin_max = 4;
  if (count_ < 2) {
    return margin_max;
  }
  const auto n = static_cast<double>(count_);
  const auto squared_residuals = squared_amounts_ - ratio() * (2 * products_ - ratio() * squared_sizes_);
  const auto variance = std::max(squared_residuals, 0.0) / (n - 1) * (1 / n + 1 / std::max(others, 1.0));
  const auto relative_error = amounts_ > 0 ? std::sqrt(variance) * n / amounts_ : 0;
  const auto of_seen = student_estimate(0, count_, relative_error, n - 1, level).ci.value().second;
  // A sample that hardly varies may still have missed a rare kind of member.
  const auto of_unseen = std::min(2 / n, 0.25);
  return std::min(std::exp(std::hypot(of_seen, of_unseen)), margin_max);
}

}  // namespace understudy::metrics
