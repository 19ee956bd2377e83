#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report/export_file.hpp"
#include "report/result_schema.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

namespace understudy::report {

/// A table and its charts. The terminal shows only the table.
struct section {
  result_table table;
  /// SVG. Empty ones are left out.
  std::vector<std::string> figures;
  std::string explanation;
  bool in_terminal = true;
  /// Whether the terminal prints the subject above the table, because no heading gives it.
  bool is_titled = false;
};

/// The stored run, as a study's report reads it.
struct summary_sources {
  const result_schema& schema;
  const json& experiment;
  /// Set only during an export. It takes the files that the report writes.
  export_sink files;
  /// What the study's import stored under that name, or null.
  std::function<json(std::string_view name)> input;
  /// Visits the rows of one of the run's files, in a fixed order. The file "" is the results.
  std::function<void(std::string_view file, const std::function<void(const json&)>& visit)> for_each_row;
  inference_settings inference;
  bool has_ended = false;
  /// Whether it has ended and no unit has failed.
  bool is_whole = false;
};

/// What one study adds to the summary, the page and the terminal.
struct study_report {
  /// Computes the study's part, and may add to the summary's warnings and replace its finding. The part must
  /// not refer to `sources`. Null if the study has no part.
  std::shared_ptr<const summary_part> (*summarise)(const summary_sources& sources,
                                                   run_summary& summary) = nullptr;
  /// What the study's own metrics mean, for a reader of the page.
  std::map<std::string_view, std::string_view> glossary;
};

/// In the order in which they are shown. Each has a table with headings.
std::vector<section> sections_of(const run_summary& summary, const study_report& study);

}  // namespace understudy::report
