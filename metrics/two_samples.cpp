#include "metrics/two_samples.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

#include "core/json.hpp"

namespace understudy::metrics {
namespace {

struct sampling_error {
  double variance = 0;
  double degrees_of_freedom = 0;
};

sampling_error welch_error(const weighted_mean& first, const weighted_mean& second) {
  const auto one = std::pow(first.standard_error(), 2);
  const auto other = std::pow(second.standard_error(), 2);
  const auto spread =
      one * one / (first.effective_count() - 1) + other * other / (second.effective_count() - 1);
  return {one + other, spread > 0 ? std::pow(one + other, 2) / spread
                                  : first.effective_count() + second.effective_count() - 2};
}

sampling_error overlapping_error(const weighted_mean& first, const weighted_mean& second,
                                 const sample_overlap& overlap) {
  const auto count = std::max(first.effective_count(), second.effective_count());
  const auto variance =
      first.linearised_variance() + second.linearised_variance() - 2 * overlap.covariance(first, second);
  return {std::max(variance, 0.0) * count / (count - 1), count - 1};
}

double pooled_z_p_value(const weighted_mean& first, const weighted_mean& second) {
  const auto one = first.effective_count();
  const auto other = second.effective_count();
  const auto pooled = (first.mean() * one + second.mean() * other) / (one + other);
  const auto error = std::sqrt(std::max(pooled * (1 - pooled), 0.0) * (1 / one + 1 / other));
  return error > 0 ? 2 * cdf(boost::math::normal{}, -std::abs(first.mean() - second.mean()) / error) : 1;
}

}  // namespace

void sample_overlap::add(double first, double first_weight, double second, double second_weight) {
  const auto weight = first_weight * second_weight;
  ++count_;
  weights_ += weight;
  firsts_ += weight * first;
  seconds_ += weight * second;
  products_ += weight * first * second;
}

double sample_overlap::covariance(const weighted_mean& first, const weighted_mean& second) const {
  return residual_products(first.mean(), second.mean()) / (first.total_weight() * second.total_weight());
}

double sample_overlap::residual_products(double first_centre, double second_centre) const {
  return products_ - second_centre * firsts_ - first_centre * seconds_ +
         first_centre * second_centre * weights_;
}

void to_json(json& out, const sample_overlap& sums) {
  out = {sums.count_, sums.weights_, sums.firsts_, sums.seconds_, sums.products_};
}

void from_json(const json& stored, sample_overlap& sums) {
  stored.at(0).get_to(sums.count_);
  for (std::size_t index = 1; auto* sum : {&sums.weights_, &sums.firsts_, &sums.seconds_, &sums.products_}) {
    stored.at(index++).get_to(*sum);
  }
}

double student_p_value(double difference, double standard_error, double degrees_of_freedom) {
  constexpr double rounding = 1e-12;
  if (degrees_of_freedom <= 0 || std::abs(difference) < rounding) {
    return 1;
  }
  const boost::math::students_t student{degrees_of_freedom};
  return std::max(standard_error > 0 ? 2 * cdf(student, -std::abs(difference) / standard_error) : 0,
                  std::exp2(-degrees_of_freedom));
}

mean_difference compare_means(const weighted_mean& first, const weighted_mean& second,
                              const sample_overlap& overlap, bool are_shares, double level) {
  constexpr double rounding = 1e-9;
  const auto difference = first.mean() - second.mean();
  const auto smaller = std::min(first.effective_count(), second.effective_count());
  const auto people = smaller == 0 ? 0 : first.count() + second.count() - overlap.count();
  if (smaller < 2 - rounding) {
    return {student_estimate(difference, people, 0, 0, level)};
  }

  const bool are_separate = overlap.count() == 0;
  const auto [variance, degrees] =
      are_separate ? welch_error(first, second) : overlapping_error(first, second, overlap);
  mean_difference result{student_estimate(difference, people, std::sqrt(variance), degrees, level)};
  if (std::abs(difference) <= rounding * std::max(1.0, std::abs(first.mean()))) {
    return result;
  }
  result.p_value =
      std::max(are_separate && are_shares ? pooled_z_p_value(first, second)
                                          : student_p_value(difference, std::sqrt(variance), degrees),
               std::exp2(1 - smaller));
  return result;
}

}  // namespace understudy::metrics
