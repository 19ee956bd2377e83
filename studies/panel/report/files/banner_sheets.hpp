#pragma once

#include <optional>
#include <string>

#include "studies/panel/report/files/table_book.hpp"
#include "studies/panel/report/results.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {

/// The heading of a table of simulated answers: the question, its concept and point if it has them, its base,
/// and what real answers say of it.
table_heading heading_of_answers(const question_summary& answers,
                                 const std::optional<std::string>& concept_id, const panel_figures& figures,
                                 const report_wording& words);

/// These add every banner table of the figures, on one sheet for each kind of column.
void add_corrected_sheets(table_book& book, const panel_figures& figures, const report_wording& words);
void add_banner_sheets(table_book& book, const panel_figures& figures, const report_wording& words);

}  // namespace understudy::panel
