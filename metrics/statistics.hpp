#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace understudy::metrics {

/// The default confidence level, which is that of `mean_estimate::ci95`.
inline constexpr double default_level = 0.95;

/// A sample mean with its confidence intervals.
struct mean_estimate {
  /// 0 if there are no values.
  double mean = 0;
  /// The 95% interval. Absent for fewer than two values.
  std::optional<std::pair<double, double>> ci95;
  std::size_t n = 0;
  std::optional<std::pair<double, double>> ci;
  double level = default_level;
};

/// An estimate with Student's t intervals, or with none if `degrees_of_freedom` is not positive.
mean_estimate student_estimate(double mean, std::size_t n, double standard_error, double degrees_of_freedom,
                               double level);

/// Summarises any number of values in constant space, with an interval from Student's t. The last digits
/// depend on their order.
class running_mean {
public:
  void add(double value);
  std::size_t count() const { return count_; }
  double mean() const { return mean_; }
  mean_estimate estimate(double level = default_level) const;
  /// The sample's standard deviation, or 0 for fewer than two values.
  double deviation() const;

private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squared_deviations_ = 0;
};

/// The uncertainty of a mean.
struct sampling_error {
  double standard_error = 0;
  double degrees_of_freedom = 0;
};

/// For the mean of a table whose rows and columns are both samples, as when the same people take part in
/// several trials. It adds the columns' variance component to the variance between rows, and has
/// Satterthwaite's degrees of freedom. Those are 0 with one row.
sampling_error crossed_error(std::span<const std::vector<double>> rows);

/// SciPy's default.
inline constexpr std::size_t default_resamples = 9999;

/// The mean of finite values, with a percentile bootstrap interval. Their order does not matter. Above 5,000
/// values it approximates, to bound the time: each resample draws a count for each of 128 ranges of equal
/// width, and treats the spread within a range as normal.
mean_estimate bootstrap_mean(std::span<const double> values, std::uint64_t seed,
                             std::size_t resamples = default_resamples, double level = default_level);

/// The value below which that share of the beta distribution lies. The share may be 0.
double beta_quantile(double alpha, double beta, double share);

/// The Kullback-Leibler divergence in nats, as `scipy.stats.entropy(p, q)`. `p` and `q` must have the same
/// size, and are normalised, so they may be counts. It is infinite if `q` is 0 where `p` is not, and NaN if
/// either is all 0.
double kl_divergence(std::span<const double> p, std::span<const double> q);

}  // namespace understudy::metrics
