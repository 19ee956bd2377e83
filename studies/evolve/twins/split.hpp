#pragma once

#include <string>
#include <vector>

#include "simulation/survey/answer_files.hpp"
#include "studies/evolve/twins/settings.hpp"

namespace understudy::evolve::twins {

struct real_answer {
  std::string question;
  /// Empty unless the question is asked about each concept.
  std::string concept_id;
  /// Of the point, from the lowest, or of the option.
  std::size_t index = 0;
};
UNDERSTUDY_JSON_MEMBERS(real_answer, question, concept_id, index)

/// A member of one part of the split, with only their answers to that part's questions.
struct real_person {
  std::string user;
  std::vector<real_answer> answers;
};
UNDERSTUDY_JSON_MEMBERS(real_person, user, answers)

/// Splits the real people and the questions by the seed, and stores each part's `real_person`s under its name
/// in `split_names`. `users` are the panel's ids, in random order. Adds notes to the schema. Throws
/// `setting_error` if there are too few of either.
void store_split(const study_settings& settings, std::uint64_t seed, const std::vector<std::string>& users,
                 const std::vector<survey::stimulus>& concepts, const survey::answer_table& real,
                 const simulation::input_sink& store, report::result_schema& schema);

}  // namespace understudy::evolve::twins
