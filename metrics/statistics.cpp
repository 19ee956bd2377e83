#include "metrics/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>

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

sampling_error crossed_error(std::span<const std::vector<double>> rows) {
  if (rows.size() < 2) {
    return {};
  }
  running_mean row_means;
  running_mean column_means;
  // By column, each cell less its row's mean.
  std::vector<running_mean> centred(rows.front().size());
  const auto height = static_cast<double>(rows.size());
  const auto width = static_cast<double>(centred.size());
  for (const auto& row : rows) {
    const auto mean = std::accumulate(row.begin(), row.end(), 0.0) / width;
    row_means.add(mean);
    for (std::size_t column = 0; column < row.size(); ++column) {
      centred[column].add(row[column] - mean);
    }
  }
  const auto column_freedom = std::max(width - 1, 1.0);
  double residual = 0;
  for (const auto& column : centred) {
    column_means.add(column.mean());
    residual += std::pow(column.deviation(), 2) / column_freedom;
  }
  // The rows' means may agree by luck, but they vary at least as the cells' own noise makes them.
  const auto of_rows = std::max(std::pow(row_means.deviation(), 2), residual / width) / height;
  const auto of_columns = std::max(std::pow(column_means.deviation(), 2) - residual / height, 0.0) / width;
  const auto variance = of_rows + of_columns;
  const auto spread = of_rows * of_rows / (height - 1) + of_columns * of_columns / column_freedom;
  return {std::sqrt(variance), spread > 0 ? variance * variance / spread : height - 1};
}

double beta_quantile(double alpha, double beta, double share) {
  return boost::math::ibeta_inv(alpha, beta, share);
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
