#pragma once

#include <string>
#include <vector>

#include "core/json_fwd.hpp"

namespace understudy::report {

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
  std::vector<std::string> columns_;
  bool has_headings_ = false;
};

}  // namespace understudy::report
