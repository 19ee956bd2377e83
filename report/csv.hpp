#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

namespace understudy::report {

/// UTF-8 text that fits in a spreadsheet's cell. It ends in "…" if it was cut.
std::string cut_to_cell_size(std::string text);

/// Writes rows as CSV that a spreadsheet opens as it is: UTF-8 with a byte-order mark, and an apostrophe
/// before any text that would be taken for a formula, or changed as a number or a date. Text too long for a
/// cell is cut, and ends in "…". Each score gets a column under its own name, and any
/// other nested value under its dotted one. An `answer`, whose shape may vary, stays whole.
class csv_writer {
public:
  /// Adds the row's columns. Where rows may differ in theirs, give it all of them before the first `line`.
  void observe(const json& row);

  /// The row's line. The first has the headings before it.
  std::string line(const json& row);

private:
  /// The index of that column, or the number of columns if there is none. It looks at `likely` first.
  std::size_t index_of(std::string_view column, std::size_t likely) const;

  std::vector<std::string> columns_;
  bool has_headings_ = false;
};

}  // namespace understudy::report
