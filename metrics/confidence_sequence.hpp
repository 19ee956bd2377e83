#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "metrics/two_samples.hpp"

namespace understudy::metrics {

/// What is known of a sample before its first value is seen.
struct sequence_design {
  /// Every value lies between these.
  double lowest = 0;
  double highest = 1;
  /// The weights have a mean of 1, and none is above this.
  double weight_max = 1;
  // The rest only choose where the intervals are narrowest. They hold whatever these are.
  double mean_squared_weight = 1;
  /// The most people that there will be.
  std::size_t people = 1;
  /// The half-width that is wanted of a mean's interval.
  std::optional<double> margin;
};

/// Two samples, which may share any number of people. Such a person has the same weight in both.
struct sample_pair {
  weighted_mean first;
  weighted_mean second;
  sample_overlap overlap;
};

/// Intervals and tests for weighted means of bounded values, which hold however often they are looked at and
/// whenever sampling stops. They assume only that people are independent draws, so they also hold for few
/// people, for skewed values, and for values that have not yet varied. Each `error` is two-sided.
///
/// A gambler who stakes a fixed share of their wealth on each value lying above m cannot expect to gain if
/// the mean is at most m. So by Ville's inequality the chance that they ever multiply it by 1/p is at most p.
/// The wealth is averaged over a few such bets, and is bounded from below by sums that do not depend on the
/// order of the values.
class confidence_sequence {
public:
  explicit confidence_sequence(const sequence_design& design);

  /// With no values it is the whole range.
  std::pair<double, double> interval(const weighted_mean& sample, double error) const;

  /// Whether the two means differ. If so, it is in the direction of the samples' own.
  bool differ(const sample_pair& samples, double error) const;
  /// The least `error` at which they `differ`, down to 1e-12.
  double p_value(const sample_pair& samples) const;
  /// For the first mean minus the second.
  std::pair<double, double> difference_interval(const sample_pair& samples, double error) const;

private:
  struct bet {
    /// What is staked on a value of the greatest weight, for each range's width that it lies above m.
    double stake = 0;
    /// Its share of the gambler's first wealth.
    double prior = 0;
  };

  /// The sums of what the bets are on, and of its squares.
  struct outcomes {
    double sum = 0;
    double squares = 0;
  };

  static std::vector<bet> bets_between(double smallest, double limit);
  /// The least wealth that the outcomes can have led to, if they are anywhere between `one` and `other`. No
  /// single outcome is below `-loss_max`.
  double wealth(const std::vector<bet>& bets, outcomes one, outcomes other, double loss_max) const;
  /// Where the second mean lies, for the test of a difference at that `error`.
  std::pair<double, double> second_means(const sample_pair& samples, double error) const;
  /// Whether the difference of the means is above `difference` for a `side` of 1, or below it for -1.
  bool is_beyond(const sample_pair& samples, std::pair<double, double> seconds, double difference, int side,
                 double error) const;
  double width() const { return design_.highest - design_.lowest; }

  sequence_design design_;
  std::vector<bet> mean_bets_;
  std::vector<bet> difference_bets_;
};

}  // namespace understudy::metrics
