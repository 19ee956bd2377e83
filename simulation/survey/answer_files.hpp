#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulation/survey/respondents.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// The name under which the `entries` of real answers are stored.
inline constexpr std::string_view human_answers_name = "human answers";

/// What a file of answers holds.
struct answer_table {
  /// Each is a list of user, concept, question, answer and weight, and they are sorted. The user is a
  /// `matching_id`, or "". The answer is as `answer_in_cell` gives it.
  json entries = json::array();
  /// For a wide file: by column, the id of the question that it answers.
  std::map<std::string, std::string> questions_by_column;
};

/// Reads `[data] human_answers` or `simulated_answers`, whichever is `name`. The file has a row for each
/// answer, or a row for each person. Real answers in words are left out. A few simulated answers that cannot
/// be read are left out too, where real ones are refused. Adds notes on what was left out to the schema.
/// Throws `input_error`.
answer_table read_answers(const simulation::data_files& files, const std::string& name,
                          const simulation::study_setup& setup, const survey_settings& settings,
                          const std::vector<stimulus>& concepts, report::result_schema& schema);

}  // namespace understudy::survey
