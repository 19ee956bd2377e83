#pragma once

#include <optional>
#include <vector>

#include "report/study_report.hpp"
#include "studies/panel/report/results.hpp"

// Plans a survey of real people that would correct the panel.

namespace understudy::panel {

/// One plan for the wanted `margin`, or else one for each of a few usual ones.
std::vector<fieldwork_plan> plan_fieldwork(const panel_figures& figures, const stored_panel& panel,
                                           std::optional<double> margin, double level);

/// Writes to_field.csv, a random sample of the panel with a blank column for each answer, and
/// questionnaire.txt.
void write_fieldwork_files(const fieldwork_plan& plan, const stored_panel& panel,
                           const report::summary_sources& sources);

}  // namespace understudy::panel
