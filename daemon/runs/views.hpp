#pragma once

#include <string>

#include "actors/engine.hpp"
#include "api/runs.hpp"
#include "report/study_report.hpp"

// A run as the control API shows it. docs/api.md describes each document.
namespace understudy::daemon {

/// The run was removed before it could be read.
class run_removed : public input_error {
public:
  using input_error::input_error;
};

api::spending spending_of(const store::tally& totals, const std::optional<money>& budget);
/// Without its calls and rows.
api::unit describe_unit(const std::string& id, const store::unit_record& unit);

/// A snapshot of one run, so that every document made from it is consistent.
class run_view {
public:
  using row_source = decltype(report::summary_sources::for_each_row);

  /// Throws `run_removed`.
  run_view(const actors::engine& engine, const std::string& id);

  const store::run_record& record() const { return record_; }
  const store::reader& journal() const { return journal_; }

  api::run_status status() const;
  /// Two views of a run that have the same version give the same documents.
  std::string version() const;
  report::result_schema schema() const { return record_.design.get<report::result_schema>(); }
  /// Reads all of the run's rows.
  report::run_summary summarise() const;
  /// The same, with every pass over the rows made by `for_each_row`. The first is over the results. If
  /// `files` is set, it receives the files that the study's report writes.
  report::run_summary summarise(const row_source& for_each_row, const report::export_sink& files) const;
  /// summary.json.
  json summary() const { return summarise(); }
  /// Empty if this release lacks the run's study.
  report::study_report study_report() const;
  /// The summary's tables and sentences, as the command line prints them.
  api::terminal_report terminal_report(const report::run_summary& summary) const;
  /// The character file of the run's character, or of its respondent `who`. Throws `input_error`.
  json character_file(const std::string& who) const;
  /// Unset if the unit has neither ended nor had an answer.
  std::optional<api::unit> unit(const std::string& id) const;
  api::call call(std::string_view unit, const store::call_record& use) const;

private:
  report::run_details details(const report::result_schema& schema) const;

  // Read before the journal is, so that a call that is no longer in flight is in the totals.
  gateway::run_activity activity_;
  std::optional<std::string> disk_failure_;
  store::reader journal_;
  store::run_record record_;
};

/// Of all the user's runs, oldest first.
std::vector<api::run_status> statuses_of(const actors::engine& engine, uid_t owner);

}  // namespace understudy::daemon
