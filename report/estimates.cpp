#include "report/estimates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "metrics/survey.hpp"

namespace understudy::report {
namespace {

/// The number that the reviews paper uses.
constexpr std::size_t bootstrap_resamples = 1000;

}  // namespace

std::vector<person_score> by_person(const std::vector<person_score>& scores) {
  std::vector<person_score> people;
  for (const auto& score : scores) {
    if (people.empty() || people.back().person != score.person) {
      people.push_back(score);
    } else {
      auto& merged = people.back();
      merged.rows += score.rows;
      merged.value += (score.value - merged.value) * score.rows / merged.rows;
    }
  }
  return people;
}

bool are_weighted(const std::vector<person_score>& scores) {
  return std::ranges::adjacent_find(scores, std::ranges::not_equal_to{}, &person_score::weight) !=
         scores.end();
}

estimate estimate_of(const std::vector<person_score>& scores, bool by_bootstrap,
                     const inference_settings& inference) {
  metrics::running_mean mean;
  metrics::weighted_mean weighted;
  std::vector<double> values;
  values.reserve(scores.size());
  for (const auto& score : scores) {
    mean.add(score.value);
    weighted.add(score.value, score.weight);
    values.push_back(score.value);
  }
  if (are_weighted(scores)) {
    return estimate::of(weighted.estimate(inference.level()));
  }
  return estimate::of(
      by_bootstrap ? metrics::bootstrap_mean(values, inference.seed, bootstrap_resamples, inference.level())
                   : mean.estimate(inference.level()));
}

// Resamples each person's influence on the pooled mean, since one person's rows are not independent.
estimate pooled_estimate_of(const std::vector<person_score>& scores, const inference_settings& inference) {
  double sum = 0;
  double rows = 0;
  for (const auto& score : scores) {
    sum += score.value * score.rows;
    rows += score.rows;
  }
  const auto mean = sum / std::max(rows, 1.0);
  std::vector<double> influences(scores.size());
  std::ranges::transform(scores, influences.begin(), [&](const person_score& score) {
    return mean + (score.value - mean) * score.rows * static_cast<double>(scores.size()) / rows;
  });
  auto pooled = metrics::bootstrap_mean(influences, inference.seed, bootstrap_resamples, inference.level());
  pooled.mean = mean;
  if (pooled.ci95) {
    const auto [least, most] = std::ranges::minmax(scores, {}, &person_score::value);
    for (auto* ends : {&*pooled.ci95, &*pooled.ci}) {
      *ends = {std::max(ends->first, least.value), std::min(ends->second, most.value)};
    }
  }
  return estimate::of(pooled);
}

estimate estimate::of(const metrics::mean_estimate& mean) {
  return {mean.n > 0 ? std::optional{mean.mean} : std::nullopt, intervals::of(mean), mean.n};
}

share_estimate share_estimate::of(double share, double effective_count, double level) {
  if (effective_count > 0) {
    return {share,
            {metrics::share_interval(share, effective_count),
             metrics::share_interval(share, effective_count, level), level}};
  }
  return {.bounds = {.level = level}};
}

void to_json(json& out, const intervals& bounds) {
  out["ci95"] = or_null(bounds.ci95);
  if (bounds.level != metrics::default_level) {
    out["ci"] = or_null(bounds.ci);
    out["ci_level"] = bounds.level;
  }
}

void to_json(json& out, const estimate& value) {
  out["mean"] = or_null(value.mean);
  to_json(out, value.bounds);
  out["n"] = value.n;
}

void to_json(json& out, const share_estimate& value) {
  out["share"] = or_null(value.share);
  to_json(out, value.bounds);
}

std::optional<double> mean_of(const metrics::running_mean& values) {
  return estimate::of(values.estimate()).mean;
}

}  // namespace understudy::report
