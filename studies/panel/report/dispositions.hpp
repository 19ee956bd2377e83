#pragma once

#include <string>
#include <vector>

#include "studies/panel/report/results.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {

/// How many answers are missing and why, and which figures that makes unreliable.
std::vector<std::string> warnings_on_missing_answers(const std::vector<question_summary>& questions,
                                                     const stored_panel& panel);
/// Who answered one question, by quota group. Headings first, and nothing else if everybody answered.
std::vector<report::table_row> disposition_rows(const question_summary& summary, const report_wording& words);

}  // namespace understudy::panel
