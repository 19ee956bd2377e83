#pragma once

#include <string>

#include "actors/engine.hpp"
#include "report/study_report.hpp"

// A run as the control API shows it. docs/api.md describes each document.
namespace understudy::daemon {

class run_removed : public input_error {
public:
  using input_error::input_error;
};

/// One run as it was at one moment, so that all that is said of it agrees.
class run_view {
public:
  /// Throws `run_removed`.
  run_view(const actors::engine& engine, const std::string& id);

  const store::run_record& record() const { return record_; }
  const store::reader& journal() const { return journal_; }

  json status() const;
  /// summary.json. If `files` is set, it takes those that are made on the way.
  json summary(const report::export_sink& files = nullptr) const;
  /// Empty if this release lacks the run's study.
  report::study_report study_report() const;
  /// The summary's tables and sentences, as the command line prints them.
  json terminal_report() const;
  /// The character file of its character, or of its person `who`. Throws `input_error`.
  json character_file(const std::string& who) const;
  /// The units that have ended or had an answer, in the order of their ids: those whose ids start with
  /// `prefix` and, unless `state` is "", are in that state.
  json units(std::string_view prefix, std::string_view state, std::size_t count_max) const;
  /// Null if the unit has neither ended nor had an answer.
  json unit(const std::string& id) const;
  /// A line of calls.jsonl.
  json call(std::string_view unit, const store::call_record& use) const;

private:
  /// The results, and then the other rows that the summary counts.
  void for_each_compared_row(const std::function<void(const json&)>& visit) const;

  // Asked before the journal is read, so that a call that is no longer in flight is in the totals.
  gateway::run_activity activity_;
  std::optional<std::string> disk_failure_;
  store::reader journal_;
  store::run_record record_;
};

}  // namespace understudy::daemon
