#include "metrics/correction.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace understudy::metrics {
namespace {

/// A predictor that the labelled have this much more or less often than the others was not measured alike.
constexpr double presence_gap_max = 0.15;
constexpr std::size_t regressions_kept_max = 32;

double average(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// Divides by the count.
double covariance_of(std::span<const double> first, std::span<const double> second) {
  const auto first_mean = average(first);
  const auto second_mean = average(second);
  return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0, std::plus{},
                               [&](double x, double y) { return (x - first_mean) * (y - second_mean); }) /
         static_cast<double>(first.size());
}

/// Each value less `centre`, times its weight scaled to a mean of 1.
std::vector<double> weighted_deviations(std::span<const double> values, std::span<const double> weights,
                                        double centre = 0) {
  const auto mean_weight = average(weights);
  std::vector<double> terms(values.size());
  std::ranges::transform(values, weights, terms.begin(), [&](double value, double weight) {
    return weight / mean_weight * (value - centre);
  });
  return terms;
}

std::vector<double> values_at(std::span<const double> values, std::span<const std::size_t> people) {
  std::vector<double> picked(people.size());
  std::ranges::transform(people, picked.begin(),
                         [&](std::size_t person) { return values.empty() ? 0 : values[person]; });
  return picked;
}

void subtract(std::vector<double>& values, double amount) {
  std::ranges::for_each(values, [&](double& value) { value -= amount; });
}

/// The labelled people's deviations from the base's mean, and 0 for those outside the base.
std::vector<double> deviations_in_base(std::span<const double> real, std::span<const std::size_t> labelled,
                                       double mean) {
  auto deviations = values_at(real, labelled);
  for (auto& value : deviations) {
    value = is_present(value) ? value - mean : 0;
  }
  return deviations;
}

double presence_among(std::span<const double> values, std::span<const std::size_t> people) {
  return static_cast<double>(std::ranges::count_if(values_at(values, people), is_present)) /
         static_cast<double>(people.size());
}

double degrees_of_freedom_of(const corrected_mean& figure) {
  constexpr double rounding = 1e-9;
  return figure.effective_real_count > 2 - rounding ? figure.effective_real_count - 1 : 0;
}

}  // namespace

ppi_estimate prediction_powered_mean(std::span<const double> real, std::span<const double> predicted,
                                     std::span<const double> weights,
                                     std::span<const double> others_predicted,
                                     std::span<const double> others_weights) {
  const auto count = static_cast<double>(real.size());
  const auto others = static_cast<double>(others_predicted.size());
  auto residuals = weighted_deviations(real, weights);
  if (others_predicted.empty()) {
    return {average(residuals), std::sqrt(covariance_of(residuals, residuals) / count)};
  }
  const auto predictions = weighted_deviations(predicted, weights);
  const auto imputed = weighted_deviations(others_predicted, others_weights);

  const auto first_estimate = average(imputed) + average(residuals) - average(predictions);
  auto gradients = weighted_deviations(predicted, weights, first_estimate);
  const auto covariance = covariance_of(weighted_deviations(real, weights, first_estimate), gradients);
  std::ranges::copy(weighted_deviations(others_predicted, others_weights, first_estimate),
                    std::back_inserter(gradients));
  const auto variance = covariance_of(gradients, gradients) * (count + others) / (count + others - 1);
  const auto lambda = variance > 0 ? std::clamp(covariance / ((1 + count / others) * variance), 0.0, 1.0) : 0;

  std::ranges::transform(residuals, predictions, residuals.begin(),
                         [&](double value, double prediction) { return value - lambda * prediction; });
  return {lambda * average(imputed) + average(residuals),
          std::sqrt(lambda * lambda * covariance_of(imputed, imputed) / others +
                    covariance_of(residuals, residuals) / count),
          lambda};
}

// A mean within a base is a ratio, so the correction is applied to its linearised form: each labelled
// person's deviation from the base's mean, or 0 outside the base, over the base's share. Centring also makes
// the weighted variance that of a weighted mean, which does not grow with the values' level.
std::optional<corrected_mean> correct_mean(std::span<const double> real, std::span<const double> predicted,
                                           std::span<const double> weights, const real_sample& sample) {
  weighted_mean base;
  for (const auto person : sample.labelled) {
    if (is_present(real[person])) {
      base.add(real[person], weights[person]);
    }
  }
  if (base.count() == 0) {
    return std::nullopt;
  }
  const auto labelled_weights = values_at(weights, sample.labelled);
  const auto total_weight = std::reduce(labelled_weights.begin(), labelled_weights.end());
  const auto base_share = base.total_weight() / total_weight;
  const auto deviations = deviations_in_base(real, sample.labelled, base.mean());

  const bool uses_predictions = !predicted.empty() && base.count() >= answer_predictor::labelled_min;
  const auto others = uses_predictions ? std::span{sample.unlabelled} : std::span<const std::size_t>{};
  auto predictions = values_at(predicted, sample.labelled);
  auto others_predictions = values_at(predicted, others);
  const auto others_weights = values_at(weights, others);
  const auto centre = average(weighted_deviations(predictions, labelled_weights));
  subtract(predictions, centre);
  subtract(others_predictions, centre);
  const auto shift =
      prediction_powered_mean(deviations, predictions, labelled_weights, others_predictions, others_weights);

  corrected_mean result{
      base.mean() + shift.mean / base_share, 0, base.count(), base.effective_count(), base.effective_count(),
      std::vector<double>(real.size())};
  const auto fitted = shift.lambda > 0 ? 2 : 1;
  const auto inflation = base.effective_count() > fitted + 0.5
                             ? std::sqrt(base.effective_count() / (base.effective_count() - fitted))
                             : 0;
  double variance = 0;
  for (std::size_t index = 0; index < deviations.size(); ++index) {
    const auto share = labelled_weights[index] / base.total_weight();
    variance += share * deviations[index] * deviations[index];
    result.influences[sample.labelled[index]] =
        inflation * share * (deviations[index] - shift.lambda * predictions[index]);
  }
  const auto others_weight = std::reduce(others_weights.begin(), others_weights.end());
  for (std::size_t index = 0; index < others.size(); ++index) {
    result.influences[others[index]] = others_weights[index] / others_weight / base_share *
                                       (shift.lambda * others_predictions[index] - shift.mean);
  }
  if (const auto error = shift.standard_error / base_share; error > 0 && variance > 0) {
    result.standard_error = inflation * error;
    result.worth = variance / (error * error);
  }
  return result;
}

corrected_mean corrected_mean::divided_by(double divisor) const {
  auto quotient = *this;
  quotient.mean /= divisor;
  quotient.standard_error /= divisor;
  std::ranges::for_each(quotient.influences, [&](double& influence) { influence /= divisor; });
  return quotient;
}

mean_estimate corrected_mean::estimate(const outcome_range& range, double level) const {
  const auto degrees = degrees_of_freedom_of(*this);
  if (!range) {
    return student_estimate(mean, real_count, standard_error, degrees, level);
  }
  const auto lowest = range->first;
  const auto width = range->second - lowest;
  const auto place = std::clamp((mean - lowest) / width, 0.0, 1.0);
  const auto interval_at = [&](double coverage) {
    auto count = effective_real_count;
    if (standard_error > 0 && degrees > 0 && place > 0 && place < 1) {
      const auto widening = quantile(boost::math::students_t{degrees}, (1 + coverage) / 2) /
                            quantile(boost::math::normal{}, (1 + coverage) / 2);
      count = place * (1 - place) / std::pow(widening * standard_error / width, 2);
    }
    const auto [low, high] = share_interval(place, count, coverage);
    return std::pair{lowest + width * low, lowest + width * high};
  };
  return {lowest + width * place, interval_at(default_level), real_count, interval_at(level), level};
}

mean_difference compare_corrected(const corrected_mean& first, const corrected_mean& second, double level) {
  const auto error = first.influences.empty() || second.influences.empty()
                         ? std::hypot(first.standard_error, second.standard_error)
                         : std::sqrt(std::transform_reduce(
                               first.influences.begin(), first.influences.end(), second.influences.begin(),
                               0.0, std::plus{}, [](double x, double y) { return (x - y) * (x - y); }));
  const auto degrees = std::min(degrees_of_freedom_of(first), degrees_of_freedom_of(second));
  const auto difference = first.mean - second.mean;
  return {student_estimate(difference, std::min(first.real_count, second.real_count), error, degrees, level),
          student_p_value(difference, error, degrees)};
}

const ridge_regression& answer_predictor::regression_for(const real_sample& sample) {
  if (const auto kept = regressions_.find(sample); kept != regressions_.end()) {
    return *kept->second;
  }
  if (regressions_.size() == regressions_kept_max) {
    regressions_.clear();
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < columns_; ++column) {
    const auto presence = table_.presence(column, sample.labelled);
    if (presence > 0 &&
        (sample.unlabelled.empty() ||
         std::abs(presence - table_.presence(column, sample.unlabelled)) <= presence_gap_max)) {
      columns.push_back(column);
    }
  }
  return *(regressions_[sample] =
               std::make_unique<ridge_regression>(table_, std::move(columns), sample.labelled));
}

std::vector<double> answer_predictor::predict(std::span<const double> real, std::span<const double> simulated,
                                              const real_sample& sample) {
  running_mean base;
  for (const auto person : sample.labelled) {
    if (is_present(real[person])) {
      base.add(real[person]);
    }
  }
  if (base.deviation() == 0 || base.estimate().n < labelled_min) {
    return {};
  }
  const bool is_known_alike = simulated.empty() || sample.unlabelled.empty() ||
                              std::abs(presence_among(simulated, sample.labelled) -
                                       presence_among(simulated, sample.unlabelled)) <= presence_gap_max;
  return regression_for(sample).predict(deviations_in_base(real, sample.labelled, base.estimate().mean),
                                        is_known_alike ? standardised(simulated) : std::vector<double>{});
}

std::optional<double> conformal_margin(std::vector<double> gaps, double level) {
  constexpr double rounding = 1e-9;
  const auto rank =
      static_cast<std::size_t>(std::ceil(level * static_cast<double>(gaps.size() + 1) - rounding));
  std::ranges::sort(gaps);
  return rank > gaps.size() ? std::nullopt : std::optional{gaps[rank - 1]};
}

// It solves worth = n M / (n + (1 - ρ²)(M - n)) for n.
double real_answers_needed(double worth, double panel_size, double correlation) {
  const auto explained = correlation * correlation;
  return worth >= panel_size ? worth
                             : worth * (1 - explained) * panel_size / (panel_size - worth * explained);
}

std::optional<double> correlation(std::span<const double> first, std::span<const double> second) {
  constexpr double rounding = 1e-20;
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t person = 0; person < first.size(); ++person) {
    if (is_present(first[person]) && is_present(second[person])) {
      xs.push_back(first[person]);
      ys.push_back(second[person]);
    }
  }
  if (xs.empty() || covariance_of(xs, xs) < rounding || covariance_of(ys, ys) < rounding) {
    return std::nullopt;
  }
  return covariance_of(xs, ys) / std::sqrt(covariance_of(xs, xs) * covariance_of(ys, ys));
}

}  // namespace understudy::metrics
