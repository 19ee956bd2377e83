#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace understudy::datasets {

/// A row of a sheet or of separated values, that is not blank.
struct grid_row {
  std::size_t line = 0;
  /// Without the empty cells at the end.
  std::vector<std::string> cells;
  /// How many cells it has with those.
  std::size_t width = 0;
};

/// What a file says about its columns. `labels` and `is_metadata` may be shorter than `names`.
struct headings {
  std::vector<std::string> names;
  std::vector<std::string> labels;
  std::vector<bool> is_metadata;

  bool holds_metadata(std::size_t column) const { return column < is_metadata.size() && is_metadata[column]; }
};

inline constexpr std::size_t heading_rows_max = 3;

/// Whether it is Qualtrics' third row of headings.
bool is_import_ids(std::span<const std::string> cells);

/// Whether SurveyMonkey writes this under a question that has only one column.
bool is_response_mark(const std::string& cell);

/// How many of `rows` are headings: more than one only if Qualtrics or SurveyMonkey has clearly written them.
std::size_t count_heading_rows(std::span<const grid_row> rows);

/// Makes one of several rows of headings. No name is repeated.
headings merge_headings(std::span<const grid_row> rows);

/// If the names show that a survey tool wrote them, marks its own columns and numbers the repeated names.
void recognise_export(headings& columns);

}  // namespace understudy::datasets
