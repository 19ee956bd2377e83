#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "report/csv.hpp"
#include "report/export_file.hpp"
#include "studies/panel/report/point_counter.hpp"

namespace understudy::panel {

/// Writes respondents.csv: a row for each respondent and concept, with their attributes and a column for each
/// answer. Somebody who was asked about no concept has one row. A sweep has these rows for each point.
class respondent_csv {
public:
  /// Both must outlive it.
  respondent_csv(const std::deque<point_counter>& points, const report::export_sink& files);

  /// As for `question_counter`. A row's `weight` then makes those who have a row stand for the panel, and a
  /// question that some did not answer gets a weight of its own.
  void count_response(std::size_t point, const respondent_rows& person);
  void reweight(const quota_cells& cells);

  void add(std::size_t point, const respondent_rows& person);
  void finish() { file_.flush(); }

private:
  /// The concepts that the person has a row for. Nothing stands for the row that is about no concept.
  std::vector<std::optional<std::size_t>> rows_of(std::size_t point, const respondent_rows& person) const;
  double weight_of(std::size_t point, const respondent_rows& person, std::optional<std::size_t> about) const;

  const std::deque<point_counter>& points_;
  const stored_panel& panel_;
  /// By point and concept, those who have a row. Only for a panel with no screening.
  std::map<std::pair<std::size_t, std::size_t>, respondent_set> respondents_;
  /// By question.
  std::vector<std::string> headings_;
  std::vector<bool> has_own_weight_;
  /// Each of the people's columns, and its heading.
  std::vector<std::pair<std::string, std::string>> columns_;
  /// The row being written. Every row sets the same members.
  json line_{{"user", nullptr}, {"concept", nullptr}, {"weight", nullptr}};
  report::csv_writer writer_;
  report::export_file file_;
};

/// Whether the answers to the question with that index may weigh differently from their respondents.
bool needs_own_weight(const std::deque<point_counter>& points, std::size_t question);

}  // namespace understudy::panel
