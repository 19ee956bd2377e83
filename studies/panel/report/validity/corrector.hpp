#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "metrics/correction.hpp"
#include "studies/panel/report/validity/predictors.hpp"

namespace understudy::panel {

/// How well one cell's real answers are predicted out of sample, as correlations over its `key_values`.
struct prediction_quality {
  std::optional<double> by_everything;
  std::optional<double> by_attributes;
};

/// Corrects a panel's figures by the real answers of some of its people.
class corrector {
public:
  /// The first two must outlive it.
  corrector(const answer_sample& sample, const sample_predictors& predictors,
            report::inference_settings inference);

  /// Sets `figures.corrected`, if any of the question's `cells` has real answers from the panel's people.
  /// Returns the quality of each cell's predictions.
  std::vector<prediction_quality> correct(std::span<const answer_cell> cells, question_summary& figures);

private:
  /// By the index of a value. Empty if nobody in the base really answered.
  using corrected_values = std::vector<std::optional<metrics::corrected_mean>>;

  struct corrected_cell {
    corrected_values total;
    /// By segment and group. They have no influences, to save memory.
    std::map<std::pair<std::size_t, std::size_t>, corrected_values> groups;
    double worth_without_model = 0;
    prediction_quality quality;
  };

  metrics::real_sample sample_of(const answer_cell& cell) const;
  corrected_cell correct_cell(const answer_cell& cell);
  answer_summary summarise(const answer_cell& cell, const corrected_values& values) const;
  std::vector<concept_test> concept_tests(std::span<const answer_cell> cells,
                                          std::span<const corrected_cell> corrected,
                                          std::vector<concept_test> tests) const;
  std::vector<banner_table> tables(std::span<const answer_cell> cells,
                                   std::span<const corrected_cell> corrected) const;

  const answer_sample& sample_;
  report::inference_settings inference_;
  metrics::answer_predictor from_everything_;
  metrics::answer_predictor from_attributes_;
};

}  // namespace understudy::panel
