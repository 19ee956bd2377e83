#pragma once

#include <optional>
#include <vector>

#include "metrics/survey.hpp"
#include "studies/panel/report/validity/answer_sample.hpp"
#include "studies/panel/report/validity/scorecard.hpp"

namespace understudy::panel {

using answer_list = std::vector<const scored_answer*>;

/// The mean of one of the answers' values.
metrics::weighted_mean mean_at(const answer_list& answers, std::size_t index);
/// The squared standard error, or infinity if the mean is of too few values to have one.
double squared_error_of(const metrics::weighted_mean& mean);

/// One cell's real answers, and those that they are compared with.
struct cell_sides {
  const answer_cell* cell = nullptr;
  /// If true, the first two lists have the same people in the same order.
  bool same_people = false;
  answer_list real;
  answer_list simulated;
  answer_list baseline;
  /// The real answers, divided at random.
  std::array<answer_list, 2> halves;

  /// Nothing unless the cell has both real and simulated answers within the scale.
  static std::optional<cell_sides> of(const answer_cell& cell, std::uint64_t seed);

  /// The real answers' standard deviation at that index. If they hardly vary, it is a share of their range,
  /// so that a small gap cannot count as a huge one.
  double unit_at(std::size_t index) const;
  /// The panel's mean minus the real one, and the part of that gap's square that sampling explains. Both are
  /// in `unit_at`s. Nothing if that is 0.
  std::optional<std::pair<double, double>> gap_at(std::size_t index) const;

  /// Leaves out the attributes' figures, and transfer.
  cell_score score(const answer_sample& sample) const;
};

}  // namespace understudy::panel
