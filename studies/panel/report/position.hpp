#pragma once

#include <optional>
#include <span>
#include <vector>

#include "metrics/survey.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// Measures how much the order shown swayed the answers to one question.
class position_counter {
public:
  /// `rows` are one respondent's answers to the question. They saw the same order for every concept.
  void add(const stored_question& question, std::span<const answer_row* const> rows, double weight);
  /// Nothing if the order never varied.
  std::optional<position_effect> summarise(double level) const;

private:
  void add_options(const stored_question& question, std::span<const answer_row* const> rows, double weight);

  /// For options: each place's share, and the first place's lead over their mean.
  std::vector<metrics::weighted_mean> by_place_;
  metrics::weighted_mean first_place_lead_;
  /// For a scale.
  metrics::weighted_mean from_top_;
  metrics::weighted_mean from_bottom_;
};

}  // namespace understudy::panel
