#pragma once

#include <string>
#include <vector>

#include "report/outline.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/page/view.hpp"

namespace understudy::panel {

struct scorecard {
  /// It has no rows if no question has a result.
  report::figure_table table;
  /// What its marks mean, and what it leaves out.
  std::string note;
};

/// The key measure of each question, with a column for each concept, or else for each point of a sweep.
/// A question's text is cut to `title_bytes_max`.
scorecard make_scorecard(const panel_view& view, std::size_t title_bytes_max);

/// What follows a simulated figure among corrected ones, such as "†". It is "" for any other.
std::string_view basis_mark(const banner_table::column& column);
/// What the marks in the table mean, and that its other figures are corrected.
std::string basis_key(const panel_view& view, const report::figure_table& table);

/// The key measures of each row of a grid. The banners have the same columns.
report::figure_table grid_scores(const std::vector<labelled_banner>& banners);

}  // namespace understudy::panel
