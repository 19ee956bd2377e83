#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/json.hpp"
#include "metrics/statistics.hpp"

namespace understudy::report {

/// The seed and the significance level of a summary's tests and intervals.
struct inference_settings {
  std::uint64_t seed = 0;
  double significance = 0.05;

  double level() const { return 1 - significance; }
};

/// The lower and the upper end.
using interval = std::pair<double, double>;

/// The confidence intervals of one figure. They are absent if there are too few values.
struct intervals {
  std::optional<interval> ci95;
  /// At `level`, which is that of the run's tests.
  std::optional<interval> ci;
  double level = metrics::default_level;

  static intervals of(const metrics::mean_estimate& mean) { return {mean.ci95, mean.ci, mean.level}; }
  /// The one that tables and charts show.
  const std::optional<interval>& shown() const { return level == metrics::default_level ? ci95 : ci; }
};

/// The mean of `n` values, with its intervals.
struct estimate {
  std::optional<double> mean;
  intervals bounds;
  std::size_t n = 0;

  static estimate of(const metrics::mean_estimate& mean);
};

/// A share from 0 to 1, with its intervals.
struct share_estimate {
  std::optional<double> share;
  intervals bounds;

  /// All is absent if `effective_count` is 0.
  static share_estimate of(double share, double effective_count, double level);
};

/// Writes `ci95`, and at another level `ci` and `ci_level` too.
void to_json(json& out, const intervals& bounds);
void to_json(json& out, const estimate& value);
void to_json(json& out, const share_estimate& value);

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

template <class T>
std::optional<T> unless_null(const json& value) {
  return value.is_null() ? std::nullopt : std::optional<T>{value.get<T>()};
}

/// Nothing if there are no values.
std::optional<double> mean_of(const metrics::running_mean& values);

/// One person's score in one condition, on one item or on all of their items.
struct person_score {
  std::uint32_t person = 0;
  /// No two people share an item.
  std::uint32_t item = 0;
  /// The mean of the rows.
  double value = 0;
  int rows = 1;
  double weight = 1;
};

/// Averages each person's scores, which must be adjacent, into one.
std::vector<person_score> by_person(const std::vector<person_score>& scores);
bool are_weighted(const std::vector<person_score>& scores);

/// The mean over people. Its intervals are Student's, or the bootstrap's if `by_bootstrap` and unweighted.
estimate estimate_of(const std::vector<person_score>& scores, bool by_bootstrap,
                     const inference_settings& inference);
/// The mean over rows. Its intervals come from a bootstrap over people.
estimate pooled_estimate_of(const std::vector<person_score>& scores, const inference_settings& inference);

}  // namespace understudy::report
