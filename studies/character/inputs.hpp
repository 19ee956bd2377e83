#pragma once

#include "studies/character/settings.hpp"

namespace understudy::character {

struct question {
  std::string text;
  /// If false, it is used to measure fitness.
  bool is_test = false;
  /// Whether it comes from a situation in which its rule does not hold.
  bool is_outside = false;
};

void to_json(json& out, const question& item);
void from_json(const json& in, question& item);

/// The user's questions, by the id of their rule.
using supplied_questions = std::map<std::string, std::vector<question>>;

const datasets::table_layout& question_layout();

/// Makes the larger half test questions. Which they are depends on the texts, not on their order.
void split_in_half(std::vector<question>& questions, std::uint64_t seed);

/// Reads the files, stores them, and adds its notes to `schema`.
supplied_questions import_character(const simulation::data_files& files, const study_settings& settings,
                                    const simulation::study_setup& setup, const simulation::input_sink& store,
                                    report::result_schema& schema);

/// What was stored: the character without its rules and settings, and the questions.
simulation::character_file load_character(const std::function<json(std::string_view)>& input);
supplied_questions load_questions(simulation::context& ctx);

}  // namespace understudy::character
