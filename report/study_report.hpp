#pragma once

#include <functional>
#include <memory>

#include "core/json_fwd.hpp"
#include "report/estimates.hpp"
#include "report/export_file.hpp"
#include "report/table.hpp"

// What one study adds to the summary, the page and the terminal.
namespace understudy::report {

/// A table and its charts. The terminal shows only the table.
struct section {
  result_table table;
  std::vector<std::string> figures;
  std::string explanation;
  bool in_terminal = true;
  /// Whether the terminal needs the subject above the table, because no heading gives it.
  bool is_titled = false;
};

/// Boils a study's rows down to members of summary.json.
class summary_builder {
public:
  virtual ~summary_builder() = default;

  /// Whose rows it wants, in this order. "" is the results.
  virtual std::vector<std::string> files() const = 0;
  virtual void add_row(std::string_view file, const json& row) = 0;
  /// Comes last, so it may read all of the summary, and replace its `finding`.
  virtual void finish(json& summary) = 0;
};

/// What a digest may use besides the rows. It outlives the digest.
struct summary_sources {
  const json& design;
  const json& experiment;
  /// Set during an export, to take the files that the digest makes.
  export_sink files;
  /// What the study's import stored under that name, or null.
  std::function<json(std::string_view name)> input;
  /// For a digest that needs a look at a file's rows before it is given them.
  std::function<void(std::string_view file, const std::function<void(const json&)>& visit)> for_each_row;
  inference rules;
  /// Whether the run has come to its end, and whether all its units are done.
  bool has_ended = false;
  bool is_whole = false;
};

/// Either member may be null.
struct study_report {
  std::unique_ptr<summary_builder> (*digest)(const summary_sources& run) = nullptr;
  /// Gives all that is shown, having been given the usual ones: a section for each metric and so on.
  std::vector<section> (*sections)(const json& summary, std::vector<section> usual) = nullptr;
};

/// For `study_report::digest`.
template <class Digest>
std::unique_ptr<summary_builder> make_builder(const summary_sources& run) {
  return std::make_unique<Digest>(run);
}

/// In the order in which they are shown. Each has a table with headings.
std::vector<section> sections_of(const json& summary, const study_report& study);

}  // namespace understudy::report
