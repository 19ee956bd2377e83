#pragma once

#include <map>
#include <vector>

#include "metrics/statistics.hpp"

// Statistics of weighted answers, and of how two samples of them agree.
namespace understudy::metrics {

/// Summarises any number of values, each with a positive weight, in constant space. With equal weights its
/// interval is Student's. With unequal ones it has the degrees of freedom of the effective count.
class weighted_mean {
public:
  void add(double value, double weight);

  mean_estimate estimate(double level = usual_level) const;
  /// Two-sided, that the mean is not 0. It is never below what the sign test could give.
  double p_value() const;
  std::size_t count() const { return count_; }
  double total_weight() const { return weights_; }
  /// Kish's: how many equal weights would be as precise.
  double effective_count() const { return count_ == 0 ? 0 : weights_ * weights_ / squared_weights_; }

private:
  double standard_error() const;
  double degrees_of_freedom() const;

  std::size_t count_ = 0;
  /// The sums are of differences from the first value, which keeps their digits.
  double origin_ = 0;
  double weights_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double squared_weights_ = 0;
  double squared_weight_sum_ = 0;
  double squared_weight_squares_ = 0;
};

/// Wilson's interval for a share of `count`, which is positive.
std::pair<double, double> share_interval(double share, double count, double level = usual_level);

struct raking {
  /// What each cell's weight is multiplied by, so that the groups' weights are their shares.
  std::vector<double> factors;
  /// Between any group's share and its target.
  double largest_gap = 0;
};

/// Iterative proportional fitting. A cell is the place of a group in each of the `targets`, whose shares each
/// sum to 1. A group that no cell with any weight has stays empty.
raking rake(std::span<const double> weights, std::span<const std::vector<std::size_t>> cells,
            std::span<const std::vector<double>> targets);

/// The weight at each value. It need not sum to 1, but is not empty.
using distribution = std::map<double, double>;

/// 1 less the largest gap between the two cumulative distributions.
double ks_similarity(const distribution& left, const distribution& right);
/// For values that have no order: the share that the two have in common.
double overlap(const distribution& left, const distribution& right);

/// Spearman's. Nothing if either side has fewer than two different values.
std::optional<double> rank_correlation(std::span<const double> left, std::span<const double> right);

/// Semantic similarity rating (Maier et al., 2025): the chance of each point of a scale. Each of the
/// `cosines` is a set of anchors, with a text's cosine to each point's. A `temperature` of 0 keeps only the
/// peak.
std::vector<double> rate_by_similarity(const std::vector<std::vector<double>>& cosines, double temperature);

}  // namespace understudy::metrics
