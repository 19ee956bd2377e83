#pragma once

#include "studies/character/settings.hpp"

namespace understudy::character {

struct question {
  std::string text;
  /// Else it is for fitness.
  bool is_test = false;
};

UNDERSTUDY_JSON_MEMBERS(question, text, is_test)

/// The user's, by the id of their rule.
using supplied_questions = std::map<std::string, std::vector<question>>;

const datasets::table_layout& question_layout();

/// Makes the larger half test questions. Which they are depends on the texts, not on their order.
void split_in_half(std::vector<question>& questions, std::uint64_t seed);

/// Reads the files, stores them, and adds its notes to `found`.
supplied_questions import_character(const simulation::data_files& files, const study_settings& chosen,
                                    const simulation::study_setup& given, const simulation::input_sink& store,
                                    report::result_schema& found);

/// What was stored: the character without its rules and settings, and the questions.
simulation::character_file load_portrait(const std::function<json(std::string_view)>& input);
supplied_questions load_questions(simulation::context& ctx);

}  // namespace understudy::character
