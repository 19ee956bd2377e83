#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"
#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::panel {

/// A question as it is stored with a run. It has no anchors, and its `options` are all that were shown: with
/// the concepts' ids if it is across them, and with the option for none.
struct stored_question : survey::question {
  /// It is answered in words, which are rated by similarity or by the model.
  bool by_similarity = false;

  /// The JSON that `stored_panel::read` reads it from.
  static json describe(const survey::question& question, const std::vector<survey::stimulus>& concepts);
  /// A review's stars, from 1 to 5.
  static stored_question stars(std::string id);

  bool is(survey::question_type other) const { return type == other; }
  bool has_points() const { return is(survey::question_type::scale) || is(survey::question_type::review); }
  bool is_numeric() const { return has_points() || is(survey::question_type::number); }
  /// The ends of its scale. It must have points.
  int lowest() const { return static_cast<int>(min.value()); }
  int highest() const { return static_cast<int>(max.value()); }
};

/// A column of the people's file that the results are broken down by.
struct stored_segment {
  std::string column;
  std::vector<std::string> groups;
};
UNDERSTUDY_JSON_MEMBERS(stored_segment, column, groups)

/// What the import stored about a panel, in its result schema's `data`.
struct stored_panel {
  std::size_t size = 0;
  std::vector<stored_question> questions;
  /// Their ids.
  std::vector<std::string> concepts;
  std::vector<stored_segment> segments;
  std::vector<survey::stratum> strata;
  /// Those of the people's file.
  std::vector<std::string> columns;

  static stored_panel read(const json& data);
};

}  // namespace understudy::panel
