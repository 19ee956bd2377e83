#pragma once

#include <string>

#include "report/outline.hpp"
#include "report/table.hpp"
#include "studies/panel/report/results.hpp"

// Says in words and tables why a panel stopped. Each needs results that have `stopping`.
namespace understudy::panel {

/// What the rule found. `summary` is that of the question that decided.
std::string stopping_headline(const question_summary& summary, const stored_panel& panel);
/// When and why it stopped, what that saved, and what the margin is not.
std::string stopping_statement(const panel_results& results);
/// Which tests and intervals allow for the stopping.
std::string stopping_tests_note(const panel_results& results);
/// A row for each of the rule's figures.
report::result_table stopping_table(const panel_results& results);
report::chapter stopping_chapter(const panel_results& results);

}  // namespace understudy::panel
