#include "metrics/confidence_sequence.hpp"

#include <algorithm>
#include <cmath>

namespace understudy::metrics {
namespace {

/// Of a test's error, the share that goes to locating the second mean.
constexpr double locating_share = 0.1;

/// The rejected point that bisection finds nearest to `kept`, or else `far`. To reject a point is to reject
/// all beyond it, so the result is sound even where `is_rejected` is not monotone.
template <class Test>
double nearest_rejected(double kept, double far, const Test& is_rejected) {
  constexpr int halvings = 30;
  for (int step = 0; step < halvings; ++step) {
    const auto middle = (kept + far) / 2;
    (is_rejected(middle) ? far : kept) = middle;
  }
  return far;
}

}  // namespace

// The best stake for telling a gap g from none is g over the variance, which is at most a quarter in units of
// the range. The smallest bet is about that for the margin, or else for the least gap that everybody can
// show.
confidence_sequence::confidence_sequence(const sequence_design& design) : design_{design} {
  const auto for_everybody =
      7 * design.weight_max / std::sqrt(static_cast<double>(design.people) * design.mean_squared_weight);
  mean_bets_ = bets_between(
      design.margin ? 4.6 * design.margin.value() / width() * design.weight_max / design.mean_squared_weight
                    : for_everybody,
      2);
  difference_bets_ = bets_between(for_everybody, 1);
}

// Smaller bets get more of the wealth, since they decide the longer runs.
std::vector<confidence_sequence::bet> confidence_sequence::bets_between(double smallest, double limit) {
  constexpr double safe_stake = 0.6;
  std::vector<bet> bets{{std::min(smallest, safe_stake), 1}};
  double total = 1;
  while (2 * bets.back().stake < limit) {
    bets.push_back({2 * bets.back().stake, 1 / static_cast<double>(bets.size() + 1)});
    total += bets.back().prior;
  }
  for (auto& each : bets) {
    each.prior /= total;
  }
  return bets;
}

// For y >= -1 and 0 <= s < 1, log(1 + s y) >= s y + (s + log(1 - s)) y^2. That bound is concave along a line
// of outcomes, so it is least at an end. A bet that could lose everything counts as lost.
double confidence_sequence::wealth(const std::vector<bet>& bets, outcomes one, outcomes other,
                                   double loss_max) const {
  const auto unit = width() * design_.weight_max;
  // A larger bound is sound too, and this one keeps the division below accurate.
  const auto loss = std::max(loss_max / width(), 1e-3);
  double total = 0;
  for (const auto& each : bets) {
    if (const auto risk = each.stake * loss; risk < 1) {
      const auto drag = (risk + std::log1p(-risk)) / (loss * loss);
      const auto growth = [&](const outcomes& sums) {
        return each.stake * sums.sum / unit + drag * std::max(sums.squares, 0.0) / (unit * unit);
      };
      total += each.prior * std::exp(std::min(growth(one), growth(other)));
    }
  }
  return total;
}

std::pair<double, double> confidence_sequence::interval(const weighted_mean& sample, double error) const {
  if (sample.count() == 0) {
    return {design_.lowest, design_.highest};
  }
  const auto end_towards = [&](double far, int side) {
    return nearest_rejected(sample.mean(), far, [&](double mean) {
      const outcomes sums{side * sample.total_weight() * (sample.mean() - mean),
                          sample.squared_residuals(mean)};
      return wealth(mean_bets_, sums, sums, std::abs(mean - far)) >= 2 / error;
    });
  };
  return {end_towards(design_.lowest, 1), end_towards(design_.highest, -1)};
}

// If the samples have the same people, it cancels out of the test.
std::pair<double, double> confidence_sequence::second_means(const sample_pair& samples, double error) const {
  const auto& [first, second, overlap] = samples;
  return overlap.count() == std::max(first.count(), second.count())
             ? std::pair{second.mean(), second.mean()}
             : interval(second, locating_share * error);
}

// A person's outcome is their first value's deviation from its supposed mean, less their second's from its.
// A value that they lack adds nothing. So the expected outcome is 0 at the true means, whoever gave which.
bool confidence_sequence::is_beyond(const sample_pair& samples, std::pair<double, double> seconds,
                                    double difference, int side, double error) const {
  const auto outcomes_at = [&](double second_mean) {
    const auto& [first, second, overlap] = samples;
    const auto first_mean = second_mean + difference;
    return outcomes{side * (first.total_weight() * (first.mean() - first_mean) -
                            second.total_weight() * (second.mean() - second_mean)),
                    first.squared_residuals(first_mean) + second.squared_residuals(second_mean) -
                        2 * overlap.residual_products(first_mean, second_mean)};
  };
  return wealth(difference_bets_, outcomes_at(seconds.first), outcomes_at(seconds.second),
                width() + std::max(side * difference, 0.0)) >= 2 / ((1 - locating_share) * error);
}

bool confidence_sequence::differ(const sample_pair& samples, double error) const {
  return samples.first.count() > 0 && samples.second.count() > 0 &&
         is_beyond(samples, second_means(samples, error), 0,
                   samples.first.mean() > samples.second.mean() ? 1 : -1, error);
}

double confidence_sequence::p_value(const sample_pair& samples) const {
  constexpr double least = 1e-12;
  return std::exp(nearest_rejected(std::log(least), 0,
                                   [&](double log_error) { return differ(samples, std::exp(log_error)); }));
}

std::pair<double, double> confidence_sequence::difference_interval(const sample_pair& samples,
                                                                   double error) const {
  if (samples.first.count() == 0 || samples.second.count() == 0) {
    return {-width(), width()};
  }
  const auto seconds = second_means(samples, error);
  const auto end_on = [&](int side) {
    return nearest_rejected(samples.first.mean() - samples.second.mean(), -side * width(),
                            [&](double gap) { return is_beyond(samples, seconds, gap, side, error); });
  };
  return {end_on(1), end_on(-1)};
}

}  // namespace understudy::metrics
