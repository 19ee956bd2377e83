#pragma once

#include <span>

#include "studies/panel/report/validity/cell_sides.hpp"

// Decides what a panel's own figures are fit for. docs/validity.md states the rules. Each function also sets
// the scorecard's figures that its verdict rests on.

namespace understudy::panel {

void judge_levels(std::span<const cell_sides> cells, validity_scorecard& card);
void judge_ranking(std::span<const cell_sides> cells, const stored_panel& panel, validity_scorecard& card);
void judge_segments(std::span<const cell_sides> cells, const answer_sample& sample, validity_scorecard& card);

/// Nothing if there are no values.
std::optional<double> median_of(std::vector<double> values);

}  // namespace understudy::panel
