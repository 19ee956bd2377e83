#pragma once

#include <map>
#include <vector>

#include "core/json_fwd.hpp"
#include "metrics/statistics.hpp"

// Statistics of weighted survey answers, and measures of agreement between two samples.
namespace understudy::metrics {

/// A running mean of values with positive weights, in constant space. With equal weights the interval is
/// Student's; otherwise its degrees of freedom come from `effective_count`.
class weighted_mean {
public:
  void add(double value, double weight);

  mean_estimate estimate(double level = default_level) const;
  /// The two-sided p-value against a mean of 0. It is never below the least that a sign test could give.
  double p_value() const;
  /// 0 if there are no values.
  double mean() const { return count_ == 0 ? 0 : origin_ + sum_ / weights_; }
  /// These two need an effective count above 1. The linearised variance of the mean has no correction for a
  /// small sample, and the standard error has.
  double linearised_variance() const { return squared_residuals_at(sum_ / weights_) / (weights_ * weights_); }
  double standard_error() const;

  std::size_t count() const { return count_; }
  double total_weight() const { return weights_; }
  /// Kish's effective sample size: the number of equally weighted values that would be as precise.
  double effective_count() const { return count_ == 0 ? 0 : weights_ * weights_ / squared_weights_; }
  /// The sum of each weighted deviation from `centre`, squared.
  double squared_residuals(double centre) const { return squared_residuals_at(centre - origin_); }

  /// These keep every bit.
  friend void to_json(json& out, const weighted_mean& sums);
  friend void from_json(const json& stored, weighted_mean& sums);

private:
  /// `centre` is measured from the origin.
  double squared_residuals_at(double centre) const;
  double degrees_of_freedom() const;

  std::size_t count_ = 0;
  /// The first value. It is subtracted from every value before summing, to preserve precision.
  double origin_ = 0;
  double weights_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double squared_weights_ = 0;
  double squared_weight_sum_ = 0;
  double squared_weight_squares_ = 0;
};

/// Wilson's score interval for a proportion `share` of `count` observations. `count` must be positive.
std::pair<double, double> share_interval(double share, double count, double level = default_level);

struct raking {
  /// The factor for each cell's weight that brings the groups' totals to their target shares.
  std::vector<double> factors;
  double largest_gap = 0;
};

/// Raking (iterative proportional fitting). Each of `targets` is one margin's shares, which sum to 1. Each of
/// `cells` lists its group's index in every margin. A group whose cells have no weight stays empty.
raking rake(std::span<const double> weights, std::span<const std::vector<std::size_t>> cells,
            std::span<const std::vector<double>> targets);

/// The weight at each value. The weights need not sum to 1, but there must be at least one.
using distribution = std::map<double, double>;

/// 1 minus the Kolmogorov-Smirnov distance, the largest gap between the two cumulative distributions.
double ks_similarity(const distribution& left, const distribution& right);
/// 1 minus the total variation distance. Use it for values that have no order.
double overlap(const distribution& left, const distribution& right);

/// Spearman's correlation. Nothing if either side has fewer than two distinct values.
std::optional<double> rank_correlation(std::span<const double> left, std::span<const double> right);

/// Semantic similarity rating (Maier et al., 2025): the probability of each point of a scale. `cosines` has a
/// row for each set of anchor texts, with the answer's cosine to each point's anchor. A `temperature` of 0
/// keeps only the likeliest points.
std::vector<double> rate_by_similarity(const std::vector<std::vector<double>>& cosines, double temperature);

}  // namespace understudy::metrics
