#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "studies/panel/report/stored_panel.hpp"

namespace understudy::panel {

/// Names a panel's questions, concepts and segments as a reader knows them, and never by a question's id.
/// Every text that it gives has a bounded length.
class report_wording {
public:
  /// `panel` must outlive it.
  explicit report_wording(const stored_panel& panel);

  const stored_panel& panel() const { return panel_; }

  /// "Q3", or "Q3.2" for a row of a grid.
  const std::string& number(const stored_question& question) const { return numbers_.at(question.id); }
  /// The same, but "Q3" for each row of a grid.
  std::string group_number(const stored_question& question) const {
    return number(question).substr(0, number(question).find('.'));
  }
  /// With each tag in words, such as "[their answer to Q3]".
  std::string readable(std::string_view text, std::size_t bytes_max) const;
  /// Its readable text, and then its row if it is a grid's.
  std::string title(const stored_question& question, std::size_t bytes_max) const;
  /// Its title in quotation marks, short enough for a sentence.
  std::string quoted(const stored_question& question) const;
  /// The words before the first concept's figure: "Flask leads on …, with". With no `verb` it names no
  /// leader.
  std::string contest_opening(const stored_question& question, const std::string& first,
                              std::string_view verb) const;
  /// Who is asked it, such as "their answer to Q3 is 6 or less", or "".
  std::string condition(const stored_question& question) const;

  /// Its `name` column if it has one, or else its id.
  const std::string& concept_name(const std::string& id) const { return concept_names_.at(id); }
  /// An option or a label of the question. A concept among its options is given by name.
  std::string option(const stored_question& question, const std::string& text) const;
  /// A column's name, or the text of the question that has this id.
  std::string segment_name(const std::string& column) const;

private:
  const stored_panel& panel_;
  /// Both are by id.
  std::map<std::string, std::string> numbers_;
  std::map<std::string, std::string> concept_names_;
  /// The questions' texts in which nothing is a tag.
  std::set<std::string, std::less<>> literal_texts_;
};

/// Such as "Respondents who passed the screening, if eats is Yes". `condition` is the last part, or "".
std::string describe_who_is_asked(const stored_question& question, const stored_panel& panel,
                                  std::string_view condition);
/// A name or a label, cut to the length that a table has room for.
std::string short_label(std::string_view text);
/// "With temperature 0.7" for a point of a sweep.
std::string with_point(const json& point);
/// Whether this column of the concepts holds their names.
bool is_name_column(std::string_view column);

}  // namespace understudy::panel
