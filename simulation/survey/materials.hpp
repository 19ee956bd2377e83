#pragma once

#include "simulation/survey/question.hpp"
#include "simulation/survey/roster.hpp"

// What the user brings besides the people.
namespace understudy::survey {

/// Stands for all the concepts in a unit's id.
inline constexpr std::string_view all_concepts = "*";

/// In the file's order. Throws `input_error`.
std::vector<stimulus> read_concepts(const datasets::data_file& file, const datasets::column_map& columns);

/// Real people's answers, each a list of user, concept, question, answer and weight. An answer is a number,
/// an option's text or a list of those. The design gets a note of what was left out. Throws `input_error`.
json read_human_answers(const datasets::data_file& file, const datasets::column_map& columns,
                        const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                        report::result_schema& found);

/// The question's own, or the concepts' ids; and then its `none`.
std::vector<std::string> options_of(const question& asked, const std::vector<stimulus>& concepts);

}  // namespace understudy::survey
