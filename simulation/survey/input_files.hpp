#pragma once

#include "simulation/survey/concepts.hpp"
#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

// Reads a survey's real answers.
namespace understudy::survey {

/// Real people's answers, each a list of user, concept, question, answer and weight. An answer is a number,
/// an option's text or a list of those. Adds a note on the rows left out to the schema. Throws `input_error`.
json read_human_answers(const datasets::data_file& file, const datasets::column_map& columns,
                        const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                        report::result_schema& schema);

/// The question's options, or the concepts' ids if it is across them; and then its `none`.
std::vector<std::string> options_of(const question& question, const std::vector<stimulus>& concepts);

}  // namespace understudy::survey
