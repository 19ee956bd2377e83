#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::survey {

/// The headings of a wide file of answers.
struct wide_headings {
  std::string file_name;
  std::vector<std::string> names;
  /// By name, for the columns that have one.
  std::map<std::string, std::string> labels;
};

/// Where a wide file has the answers to one question about one concept.
struct answer_columns {
  const question* source = nullptr;
  /// Absent if the question is asked once, or if each row names its concept.
  std::optional<std::string> concept_id;
  /// From `options_of`.
  std::vector<std::string> options;
  /// One column, or one for each option.
  std::vector<std::string> names;
};

/// Finds each question's columns by its `column`, or else its id or its text. With several concepts, the
/// concept's id takes the place of `{concept}`, or stands before or after the name. A bare name is found too
/// if `rows_name_concepts`. Throws `input_error` for a name that the file has twice.
std::vector<answer_columns> find_answer_columns(const wide_headings& headings,
                                                const std::vector<question>& questions,
                                                const std::vector<stimulus>& concepts,
                                                bool rows_name_concepts);

}  // namespace understudy::survey
