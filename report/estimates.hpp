#pragma once

#include <vector>

#include "core/json.hpp"
#include "metrics/statistics.hpp"

// Means and their intervals, and the form that summary.json has them in.
namespace understudy::report {

/// What a summary's tests and intervals depend on besides the scores.
struct inference {
  std::uint64_t seed = 0;
  double significance = 0.05;

  double level() const { return 1 - significance; }
};

/// One person's score in one condition, on one item or on all of theirs.
struct scored {
  std::uint32_t person = 0;
  /// No two people have the same.
  std::uint32_t item = 0;
  /// The mean of their rows.
  double value = 0;
  int rows = 1;
  double weight = 1;
};

/// With one entry for each person. One person's entries stand together.
std::vector<scored> by_person(const std::vector<scored>& scores);

bool are_weighted(const std::vector<scored>& scores);

/// The mean over people, with an interval from Student's t or, unless they are weighted, from the bootstrap.
metrics::mean_estimate estimate_of(const std::vector<scored>& scores, bool by_bootstrap,
                                   const inference& rules);

/// The mean over rows, with an interval from the bootstrap that still counts people.
metrics::mean_estimate pooled_estimate_of(const std::vector<scored>& scores, const inference& rules);

/// `ci95`, and at another level `ci` and `ci_level` too. An interval that there are too few values for is
/// null.
json describe_intervals(const metrics::mean_estimate& estimate);

/// `mean`, its intervals, and `n`.
json describe(const metrics::mean_estimate& estimate);

/// `share` and its intervals, all null if `effective_count` is 0.
json describe_share(double share, double effective_count, double level);

/// Null if there are no values.
json mean_or_null(const metrics::running_mean& values);

/// Of what was described, the interval that is shown: that of the tests' level. It may be null.
const json& shown_interval(const json& described);
std::optional<std::pair<double, double>> interval_in(const json& described);

/// "95% interval", or whatever level the summary's are shown at.
std::string interval_name(const json& summary);

}  // namespace understudy::report
