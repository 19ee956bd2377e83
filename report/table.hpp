#pragma once

#include <string>
#include <vector>

#include "report/summary.hpp"

namespace understudy::report {

using table_row = std::vector<std::string>;

/// A table of text, which the terminal and the page both show.
struct result_table {
  /// Its title, such as a metric or a field of labels.
  std::string subject;
  /// Headings first.
  std::vector<table_row> rows;
  /// Shown with the table, such as what its figures may be compared with.
  std::string note;
};

/// Each cell comes after its heading.
using headed_cells = std::vector<std::pair<std::string, std::string>>;

/// " *" if the condition is significantly higher, " †" if lower, and otherwise "". `test` may be null.
std::string mark_of(const paired_test* test);
/// The corrected two-sided p-value, or "-". `test` may be null.
std::string p_cell(const paired_test* test);
/// The heading of a column that, in a run of several data sets, follows one for each.
std::string pooled_heading(const run_summary& summary, const std::string& figure);

/// Adds a row of a condition's fields and then the cells. The first row also adds the headings.
void add_row(result_table& table, const json& fields, const headed_cells& cells);

/// One for each metric, then one for each field of labels.
std::vector<result_table> result_tables(const run_summary& summary);
/// What each condition cost.
result_table table_of_costs(const run_summary& summary);
/// What the marks in the result tables mean, or "" if nothing was tested.
std::string key_to_marks(const run_summary& summary);

}  // namespace understudy::report
