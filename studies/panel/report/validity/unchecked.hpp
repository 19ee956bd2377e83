#pragma once

#include <span>
#include <string>
#include <vector>

#include "studies/panel/report/validity/cell_sides.hpp"

// What the questions that real people answered say about those that nobody did.

namespace understudy::panel {

/// Sets `plausible` in each result that has no real answers, if enough others have. `figures` are by
/// question, and already corrected.
void add_plausible_ranges(const answer_sample& sample, std::span<question_summary> figures);

/// Predicts people's answers to one question from their real answers to others.
class answer_transfer {
public:
  /// `sample` must outlive it.
  explicit answer_transfer(const answer_sample& sample);

  /// Sets the two transfer figures of a cell that has real answers, as if it had none.
  void score(const answer_cell& cell, cell_score& figures) const;
  /// Writes transferred.csv, if there is anything to predict: a row for each person who gave real answers,
  /// and a column for each number or yes-or-no question that nobody did.
  void write(const report::export_sink& files) const;

private:
  /// Empty if too few other cells have real answers.
  std::vector<double> predict(const answer_cell& cell, bool uses_siblings) const;

  const answer_sample& sample_;
  /// The cell of each column of the two tables.
  std::vector<const answer_cell*> cells_;
  metrics::predictor_table simulated_;
  metrics::predictor_table real_;
};

}  // namespace understudy::panel
