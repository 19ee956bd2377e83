#include "metrics/survey.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/json.hpp"

namespace understudy::metrics {
namespace {

distribution share_differences(const distribution& left, const distribution& right) {
  distribution gaps;
  for (const auto& [side, sign] : {std::pair{&left, 1.0}, {&right, -1.0}}) {
    const auto total = std::accumulate(side->begin(), side->end(), 0.0,
                                       [](double sum, const auto& each) { return sum + each.second; });
    for (const auto& [value, weight] : *side) {
      gaps[value] += sign * weight / total;
    }
  }
  return gaps;
}

/// Each value's rank minus the mean rank. Ties share a rank.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const auto value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2);
  }
  return ranks;
}

void normalise_weights(std::vector<double>& weights) {
  const auto total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (auto& each : weights) {
    each = total > 0 ? each / total : 1 / static_cast<double>(weights.size());
  }
}

}  // namespace

void weighted_mean::add(double value, double weight) {
  origin_ = count_++ == 0 ? value : origin_;
  value -= origin_;
  weights_ += weight;
  sum_ += weight * value;
  squares_ += weight * value * value;
  squared_weights_ += weight * weight;
  squared_weight_sum_ += weight * weight * value;
  squared_weight_squares_ += weight * weight * value * value;
}

double weighted_mean::squared_residuals_at(double centre) const {
  return squared_weight_squares_ - 2 * centre * squared_weight_sum_ + centre * centre * squared_weights_;
}

// The linearised variance is too small when a heavily weighted value lies near the mean, which that value
// pulls towards itself. So the pooled variance is used as a lower bound.
double weighted_mean::standard_error() const {
  const auto centre = sum_ / weights_;
  const auto pooled = (squares_ / weights_ - centre * centre) * squared_weights_;
  return std::sqrt(std::max({squared_residuals_at(centre), pooled, 0.0}) * effective_count() /
                   (effective_count() - 1)) /
         weights_;
}

/// 0, meaning no interval, if there would be less than one: the t quantiles are then uselessly large.
double weighted_mean::degrees_of_freedom() const {
  constexpr double rounding = 1e-9;
  return effective_count() > 2 - rounding ? effective_count() - 1 : 0;
}

mean_estimate weighted_mean::estimate(double level) const {
  const auto degrees = degrees_of_freedom();
  return student_estimate(mean(), count_, degrees > 0 ? standard_error() : 0, degrees, level);
}

double weighted_mean::p_value() const {
  const auto size = std::abs(mean());
  if (degrees_of_freedom() == 0 || size == 0) {
    return 1;
  }
  const auto error = standard_error();
  const boost::math::students_t student{degrees_of_freedom()};
  return std::max(error > 0 ? 2 * cdf(student, -size / error) : 0, std::exp2(1 - effective_count()));
}

void to_json(json& out, const weighted_mean& sums) {
  out = {sums.count_,
         sums.origin_,
         sums.weights_,
         sums.sum_,
         sums.squares_,
         sums.squared_weights_,
         sums.squared_weight_sum_,
         sums.squared_weight_squares_};
}

void from_json(const json& stored, weighted_mean& sums) {
  stored.at(0).get_to(sums.count_);
  for (std::size_t index = 1;
       auto* sum : {&sums.origin_, &sums.weights_, &sums.sum_, &sums.squares_, &sums.squared_weights_,
                    &sums.squared_weight_sum_, &sums.squared_weight_squares_}) {
    stored.at(index++).get_to(*sum);
  }
}

std::pair<double, double> share_interval(double share, double count, double level) {
  const auto z = quantile(boost::math::normal{}, (1 + level) / 2);
  share = std::clamp(share, 0.0, 1.0);
  const auto z2_per_count = z * z / count;
  const auto centre = (share + z2_per_count / 2) / (1 + z2_per_count);
  const auto margin = z * std::sqrt((share * (1 - share) + z2_per_count / 4) / count) / (1 + z2_per_count);
  return {std::clamp(centre - margin, 0.0, share), std::clamp(centre + margin, share, 1.0)};
}

raking rake(std::span<const double> weights, std::span<const std::vector<std::size_t>> cells,
            std::span<const std::vector<double>> targets) {
  constexpr int rounds = 100;
  raking result{std::vector<double>(cells.size(), 1)};
  for (int round = 0; round < rounds; ++round) {
    result.largest_gap = 0;
    for (std::size_t margin = 0; margin < targets.size(); ++margin) {
      const auto& shares = targets[margin];
      std::vector<double> totals(shares.size());
      for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        totals[cells[cell][margin]] += weights[cell] * result.factors[cell];
      }
      for (std::size_t group = 0; group < shares.size(); ++group) {
        result.largest_gap = std::max(result.largest_gap, std::abs(totals[group] - shares[group]));
      }
      for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const auto group = cells[cell][margin];
        result.factors[cell] *= totals[group] > 0 ? shares[group] / totals[group] : 0;
      }
    }
  }
  return result;
}

double ks_similarity(const distribution& left, const distribution& right) {
  double largest = 0;
  for (double cumulative = 0; const auto& [value, gap] : share_differences(left, right)) {
    cumulative += gap;
    largest = std::max(largest, std::abs(cumulative));
  }
  return std::max(1 - largest, 0.0);
}

double overlap(const distribution& left, const distribution& right) {
  double common = 1;
  for (const auto& [value, gap] : share_differences(left, right)) {
    common -= std::abs(gap) / 2;
  }
  return std::max(common, 0.0);
}

std::optional<double> rank_correlation(std::span<const double> left, std::span<const double> right) {
  const auto product = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto x = centred_ranks(left);
  const auto y = centred_ranks(right);
  const auto spread = std::sqrt(product(x, x) * product(y, y));
  return spread > 0 ? std::optional{product(x, y) / spread} : std::nullopt;
}

std::vector<double> rate_by_similarity(const std::vector<std::vector<double>>& cosines, double temperature) {
  std::vector<double> probabilities(cosines.front().size());
  for (auto weights : cosines) {
    // The paper first maps cosines to 0..1, which cancels out here.
    for (const auto least = std::ranges::min(weights); auto& each : weights) {
      each -= least;
    }
    normalise_weights(weights);
    std::ranges::transform(probabilities, weights, probabilities.begin(), std::plus{});
  }
  for (const auto peak = std::ranges::max(probabilities); auto& each : probabilities) {
    each = temperature > 0 ? std::pow(each / peak, 1 / temperature) : std::floor(each / peak);
  }
  normalise_weights(probabilities);
  return probabilities;
}

}  // namespace understudy::metrics
