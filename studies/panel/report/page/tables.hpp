#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/outline.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

// Sets banner tables as the page's tables and charts.

/// Where a reader finds what the page has no room for.
inline constexpr std::string_view rest_in_workbook = "tables.xlsx has the rest.";

/// Such as "63%", "3.25" or "+12"; or "-".
std::string format_figure(measure_kind kind, std::optional<double> value);
/// Such as "3.10 to 3.42", or "" if the cell has no interval or range.
std::string format_ends(const banner_table::row& row, std::size_t column);
/// Such as "Top two" or "Ranked first: Tea".
std::string measure_label(const measure& row, bool is_ranking);
/// Whether its effective base is too small for a test.
bool is_small_base(const banner_table::column& column);

/// The figure and its letters.
report::figure_table::cell figure_cell(const banner_table::row& row, std::size_t column);
/// Adds a heading for each column, with its letter. Neighbours that share a `heading` get it above them,
/// unless they all do.
void add_column_headings(report::figure_table& table, const std::vector<banner_table::column>& columns);
/// The first cells are `labels`.
report::figure_table::row base_row(const std::vector<std::string>& labels,
                                   const std::vector<banner_table::column>& columns);

/// A row for each measure, up to a limit, and then the base. With `has_bars`, it is a bar chart if its
/// columns leave room.
std::vector<report::block> banner_blocks(const banner_table& banner, bool has_bars);

/// One question, or one row of a grid.
struct labelled_banner {
  std::string label;
  banner_table banner;
};

/// A row for each column of each banner, which all have the same measures. Where the answers add up to
/// 100%, they are a stacked bar. With `has_summaries`, figures such as the mean stand beside it.
report::figure_table distribution_chart(const stored_question& question,
                                        const std::vector<labelled_banner>& banners, bool has_summaries);

}  // namespace understudy::panel
