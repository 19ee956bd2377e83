#pragma once

#include "report/result_schema.hpp"
#include "simulation/survey/question.hpp"
#include "simulation/survey/roster.hpp"

namespace understudy::survey {

/// Refuses questions whose answers would be misread: a scale that seems to run from the best to the worst or
/// to end in "Don't know", and options that are concepts' ids. The design gets a note of each scale's
/// direction. Throws `setting_error`.
void check_questions(const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                     report::result_schema& found);

}  // namespace understudy::survey
