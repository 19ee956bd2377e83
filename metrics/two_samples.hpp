#pragma once

#include "metrics/survey.hpp"

// Tests of the difference between two weighted means, whose samples may share some people.

namespace understudy::metrics {

/// Sums over the people who are in both samples.
class sample_overlap {
public:
  void add(double first, double first_weight, double second, double second_weight);

  std::size_t count() const { return count_; }
  /// The linearised covariance of the two means.
  double covariance(const weighted_mean& first, const weighted_mean& second) const;
  /// The sum of the products of the two weighted deviations from these centres.
  double residual_products(double first_centre, double second_centre) const;

  /// These keep every bit.
  friend void to_json(json& out, const sample_overlap& sums);
  friend void from_json(const json& stored, sample_overlap& sums);

private:
  std::size_t count_ = 0;
  // Each term is multiplied by both weights.
  double weights_ = 0;
  double firsts_ = 0;
  double seconds_ = 0;
  double products_ = 0;
};

struct mean_difference {
  /// Its `n` counts each person once, and is 0 if either sample is empty.
  mean_estimate difference;
  /// Two-sided. It is never below the least that a sign test could give.
  double p_value = 1;
};

/// The two-sided p-value of a t-test, which is never below the least that a sign test could give. It is 1
/// with no degrees of freedom.
double student_p_value(double difference, double standard_error, double degrees_of_freedom);

/// The first mean minus the second. For separate samples it is Welch's t-test at Kish's effective sizes; if
/// the values `are_shares`, the p-value is that of the pooled z-test. For samples that overlap it is a t-test
/// on the linearised variance, which for the same people with equal weights is the paired t-test.
mean_difference compare_means(const weighted_mean& first, const weighted_mean& second,
                              const sample_overlap& overlap, bool are_shares, double level = default_level);

}  // namespace understudy::metrics
