#pragma once

#include <string>
#include <vector>

#include "report/csv.hpp"
#include "report/export_file.hpp"
#include "studies/panel/report/question_counter.hpp"

namespace understudy::panel {

/// Writes respondents.csv: a row for each respondent and concept, with their attributes and a column for each
/// answer.
class respondent_csv {
public:
  /// All three must outlive it.
  respondent_csv(const stored_panel& panel, const std::vector<question_counter>& counters,
                 const report::export_sink& files);

  /// As for `question_counter`. A row's `weight` then makes those who have a row stand for the panel, and a
  /// question that some did not answer gets a weight of its own.
  void count_response(const respondent_rows& person);
  void reweight(const quota_cells& cells);

  void add(const respondent_rows& person);
  void finish() { file_.flush(); }

private:
  const std::vector<question_counter>& counters_;
  /// By concept.
  std::vector<respondent_set> respondents_;
  std::vector<std::string> headings_;
  const stored_panel& panel_;
  /// Each of the people's columns, and its heading.
  std::vector<std::pair<std::string, std::string>> columns_;
  report::csv_writer writer_;
  report::export_file file_;
};

}  // namespace understudy::panel
