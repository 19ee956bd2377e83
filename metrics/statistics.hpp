#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace understudy::metrics {

/// The confidence level of the interval that every estimate has.
inline constexpr double usual_level = 0.95;

struct mean_estimate {
  /// 0 if there are no values.
  double mean = 0;
  /// Fewer than two values have none.
  std::optional<std::pair<double, double>> ci95;
  std::size_t n = 0;
  /// At the `level` that was asked for.
  std::optional<std::pair<double, double>> ci;
  double level = usual_level;
};

/// With Student's intervals. There are none without `degrees_of_freedom`.
mean_estimate student_estimate(double mean, std::size_t n, double standard_error, double degrees_of_freedom,
                               double level);

/// Summarises any number of values in constant space, with an interval from Student's t. The last digits
/// depend on their order.
class running_mean {
public:
  void add(double value);
  mean_estimate estimate(double level = usual_level) const;
  /// The sample's standard deviation, or 0 for fewer than two values.
  double deviation() const;

private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squared_deviations_ = 0;
};

/// SciPy's default.
inline constexpr std::size_t default_resamples = 9999;

/// The mean of finite values, with a percentile bootstrap interval. Their order does not matter.
/// Beyond 5,000 values the time stops growing: each resample then draws how many come from each of 128 equal
/// ranges, and only the spread within a range is taken as normal.
mean_estimate bootstrap_mean(std::span<const double> values, std::uint64_t seed,
                             std::size_t resamples = default_resamples, double level = usual_level);

/// In nats, as `scipy.stats.entropy(p, q)`. Both are scaled to sum to 1, so counts will do. It is infinite if
/// `q` is 0 where `p` is not, and NaN if either is all 0. They must be equally long.
double kl_divergence(std::span<const double> p, std::span<const double> q);

}  // namespace understudy::metrics
