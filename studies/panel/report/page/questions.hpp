#pragma once

#include <span>

#include "report/outline.hpp"
#include "studies/panel/report/page/view.hpp"

namespace understudy::panel {

/// One question, or all the rows of a grid.
using question_group = std::span<const question_summary>;

/// Its text, its base, its chart, what respondents said, and any effect of the order shown. It has no folds.
report::chapter question_chapter(const panel_view& view, question_group group);

}  // namespace understudy::panel
