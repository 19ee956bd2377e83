#pragma once

#include "report/csv.hpp"
#include "report/export_file.hpp"
#include "studies/panel/report/findings.hpp"

namespace understudy::report::panel {

/// respondents.csv: a row for each respondent and concept, with their attributes and a column for each
/// answer.
class spreadsheet {
public:
  /// `data` is the design's. All three must outlive it.
  spreadsheet(const json& data, const std::vector<question_findings>& findings, const export_sink& files);

  /// As for `question_findings`. A row's `weight` then makes those who have a row stand for the panel, and a
  /// question that some did not answer gets a weight of its own.
  void count_response(const respondent& who);
  void reweight(const strata& panel);

  void add(const respondent& who);
  void finish() { file_.flush(); }

private:
  const std::vector<question_findings>& findings_;
  /// By concept.
  std::vector<respondent_set> respondents_;
  std::vector<std::string> headings_;
  const json& concepts_;
  /// Each of the people's columns, and its heading.
  std::vector<std::pair<std::string, std::string>> columns_;
  csv_writer writer_;
  export_file file_;
};

}  // namespace understudy::report::panel
