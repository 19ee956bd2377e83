#include "metrics/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <cmath>
#include <numeric>

#include "core/error.hpp"

namespace understudy::metrics {

mean_estimate student_estimate(double mean, std::size_t n, double standard_error, double degrees_of_freedom,
                               double level) {
  mean_estimate estimate{.mean = mean, .n = n, .level = level};
  if (degrees_of_freedom > 0) {
    const auto interval_at = [&](double confidence) {
      const auto margin =
          quantile(boost::math::students_t{degrees_of_freedom}, (1 + confidence) / 2) * standard_error;
      return std::pair{mean - margin, mean + margin};
    };
    estimate.ci95 = interval_at(default_level);
    estimate.ci = level == default_level ? estimate.ci95 : interval_at(level);
  }
  return estimate;
}

void running_mean::add(double value) {
  const auto deviation = value - mean_;
  mean_ += deviation / static_cast<double>(++count_);
  squared_deviations_ += deviation * (value - mean_);
}

double running_mean::deviation() const {
  return count_ < 2 ? 0 : std::sqrt(squared_deviations_ / static_cast<double>(count_ - 1));
}

mean_estimate running_mean::estimate(double level) const {
  const auto n = static_cast<double>(count_);
  return student_estimate(mean_, count_, count_ < 2 ? 0 : std::sqrt(squared_deviations_ / (n - 1) / n), n - 1,
                          level);
}

double kl_divergence(std::span<const double> p, std::span<const double> q) {
  ensure(p.size() == q.size(), "two distributions have the same outcomes");
  const auto p_total = std::accumulate(p.begin(), p.end(), 0.0);
  const auto q_total = std::accumulate(q.begin(), q.end(), 0.0);
  if (p_total == 0 || q_total == 0) {
    return std::nan("");
  }
  double divergence = 0;
  for (std::size_t i = 0; i < p.size(); ++i) {
    const auto share = p[i] / p_total;
    divergence += share == 0 ? 0 : share * std::log(share / (q[i] / q_total));
  }
  return divergence;
}

}  // namespace understudy::metrics
