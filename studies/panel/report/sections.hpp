#pragma once

#include <vector>

#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// For each question its results, comparisons, cross-tabs and themes; then the comparison with real answers.
std::vector<report::section> panel_sections(const panel_results& results, const report::run_summary& summary);

}  // namespace understudy::panel
