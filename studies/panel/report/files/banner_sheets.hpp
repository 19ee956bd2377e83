#pragma once

#include <optional>
#include <string>

#include "studies/panel/report/files/table_book.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// The heading of a table of answers: the question, its concept and point if it has them, and its base.
table_heading heading_of_answers(const question_summary& answers,
                                 const std::optional<std::string>& concept_id, const json& point,
                                 const stored_panel& panel);

/// Adds every banner table of the figures, on one sheet for each kind of column.
void add_banner_sheets(table_book& book, const panel_figures& figures, const stored_panel& panel);

}  // namespace understudy::panel
