#pragma once

#include <cstddef>
#include <vector>

#include "report/outline.hpp"
#include "studies/panel/report/page/questions.hpp"

namespace understudy::panel {

/// What is folded away under a question: its banner tables, comparisons, intervals, who answered, its quotes
/// with their respondents, and a sweep's other points. Once they hold `elements_left` of the page's elements,
/// the rest are left out. It subtracts what they hold.
std::vector<report::fold> question_folds(const panel_view& view, question_group group,
                                         const report::run_summary& summary, std::ptrdiff_t& elements_left);

}  // namespace understudy::panel
