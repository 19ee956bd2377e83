#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "metrics/ridge.hpp"
#include "metrics/two_samples.hpp"

// Prediction-powered inference (PPI++, Angelopoulos et al., 2023): the mean of some people's real answers,
// made more precise by predictions for them and for many others. It is valid however poor the predictions
// are, if those who answered are a random draw from all.

namespace understudy::metrics {

struct ppi_estimate {
  double mean = 0;
  double standard_error = 0;
  /// How much the predictions count, from 0 to 1.
  double lambda = 0;
};

/// As `ppi_mean_pointestimate` and `ppi_mean_ci` of ppi-python. `real`, `predicted` and `weights` are of
/// those who answered, and the last two are of the others. With no others it is the real answers' mean.
ppi_estimate prediction_powered_mean(std::span<const double> real, std::span<const double> predicted,
                                     std::span<const double> weights,
                                     std::span<const double> others_predicted,
                                     std::span<const double> others_weights);

/// The people whom a figure is about, as indices in rising order.
struct real_sample {
  /// Those who gave real answers. One whose outcome is `absent` is outside the figure's base, as after a
  /// skip.
  std::vector<std::size_t> labelled;
  std::vector<std::size_t> unlabelled;

  auto operator<=>(const real_sample&) const = default;
};

/// The least and the greatest value that an outcome can have.
using outcome_range = std::optional<std::pair<double, double>>;

struct corrected_mean {
  double mean = 0;
  /// It allows for a small sample. 0 if that is too small for an interval.
  double standard_error = 0;
  /// The real answers in its base, and Kish's effective number of them.
  std::size_t real_count = 0;
  double effective_real_count = 0;
  /// How many real answers with equal weights, and no predictions, would be as precise.
  double worth = 0;
  /// By person, their part in its error.
  std::vector<double> influences;

  corrected_mean divided_by(double divisor) const;
  /// With a range, the intervals are Wilson's on the mean's place in it, at the sample size that gives the
  /// standard error. Otherwise they are Student's.
  mean_estimate estimate(const outcome_range& range, double level = default_level) const;
};

/// `real`, `predicted` and `weights` are by person, and `predicted` may be empty. Nothing if no real answer
/// is in the base.
std::optional<corrected_mean> correct_mean(std::span<const double> real, std::span<const double> predicted,
                                           std::span<const double> weights, const real_sample& sample);

/// The first minus the second, allowing for the people whom they share. If either has no `influences`, they
/// are taken to share none.
mean_difference compare_corrected(const corrected_mean& first, const corrected_mean& second,
                                  double level = default_level);

/// Predicts real answers out of sample. It keeps its regressions for outcomes that have the same sample.
class answer_predictor {
public:
  /// With fewer real answers, estimating what the predictions are worth costs more than they give.
  static constexpr std::size_t labelled_min = 20;

  /// It uses the first `columns` of the table, which must outlive it.
  answer_predictor(const predictor_table& table, std::size_t columns) : table_{table}, columns_{columns} {}

  /// By person, or empty if there are too few real answers. `simulated` is a model's value of the same
  /// outcome, by person; or empty.
  std::vector<double> predict(std::span<const double> real, std::span<const double> simulated,
                              const real_sample& sample);

private:
  const ridge_regression& regression_for(const real_sample& sample);

  const predictor_table& table_;
  std::size_t columns_;
  std::map<real_sample, std::unique_ptr<ridge_regression>> regressions_;
};

/// The half-width that holds a new gap with probability `level`, if it is like these absolute gaps (split
/// conformal prediction). Nothing if there are too few of them.
std::optional<double> conformal_margin(std::vector<double> gaps, double level);

/// How many of a panel must really answer, for a corrected mean to be worth `worth` real answers, if the
/// predictions have that correlation with the truth. The result is above `panel_size` if that is too small.
double real_answers_needed(double worth, double panel_size, double correlation);

/// Pearson's correlation over the people who have both values. Nothing if either does not vary among them.
std::optional<double> correlation(std::span<const double> first, std::span<const double> second);

}  // namespace understudy::metrics
