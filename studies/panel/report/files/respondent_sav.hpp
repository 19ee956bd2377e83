#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/spss_file.hpp"
#include "report/study_report.hpp"
#include "studies/panel/report/point_counter.hpp"

namespace understudy::panel {

/// Writes respondents.sav, which has a case for each respondent at each point of a sweep, and codebook.csv,
/// which describes its variables.
class respondent_sav {
public:
  /// Both must outlive it. Any reweighting of the points must have been done.
  respondent_sav(const std::deque<point_counter>& points, const report::summary_sources& sources);

  void add(std::size_t point, const respondent_rows& person);
  void finish();

private:
  using person_reader = std::function<report::spss_value(std::size_t point, const respondent_rows&)>;
  using answer_reader = std::function<report::spss_value(const answer_row&, const numeric_answer&)>;

  /// The neighbouring variables that hold the answer to one question.
  struct answer_set {
    std::size_t question = 0;
    /// Absent if nobody is asked the question twice.
    std::optional<std::string> concept_id;
    /// What its variables' names start with.
    std::string name;
    std::size_t first_variable = 0;
    std::vector<answer_reader> readers;
    /// If so, that variable follows the others.
    bool has_own_weight = false;
  };

  void define_person(const json& column_labels);
  void define_person_variable(report::spss_variable variable, person_reader reader);
  void define_answers(answer_set set);
  void define_options(answer_set& set);
  /// Adds the suffixes to the set's name and to the question's text, and the missing codes.
  void define_answer_variable(answer_set& set, report::spss_variable suffixes, answer_reader reader);
  std::string variable_label(const answer_set& set, const std::string& detail) const;
  void add_answers(const answer_set& set, std::size_t point, const respondent_rows& person);
  void write_codebook(const std::vector<report::spss_variable>& variables) const;

  const std::deque<point_counter>& points_;
  const stored_panel& panel_;
  const report::export_sink& files_;
  /// Whether each respondent has one concept of several.
  bool is_monadic_;
  /// Until `file_` takes them.
  std::vector<report::spss_variable> variables_;
  std::vector<person_reader> person_readers_;
  std::vector<answer_set> answer_sets_;
  /// The case that is being added.
  std::vector<report::spss_value> values_;
  /// Absent if there are too many variables.
  std::optional<report::spss_file> file_;
};

}  // namespace understudy::panel
