#pragma once

#include <string>
#include <vector>

#include "simulation/survey/answer_files.hpp"

// A panel whose answers come from `[data] simulated_answers`, and not from a model.

namespace understudy::panel {

/// Stores each respondent's answers, and returns the respondents' ids.
std::vector<std::string> store_imported_answers(const survey::answer_table& answers,
                                                const simulation::input_sink& store);

/// Gives each respondent one unit, which writes their answers as rows. A blank counts as not asked.
task<> emit_imported_answers(simulation::context& ctx,
                             std::shared_ptr<const std::vector<survey::question>> questions);

}  // namespace understudy::panel
