#pragma once

#include "studies/design.hpp"
#include "studies/panel/question.hpp"
#include "studies/panel/roster.hpp"

namespace understudy::panel {

/// Refuses questions whose answers would be misread: a scale that seems to run from the best to the worst or
/// to end in "Don't know", and options that are concepts' ids. The design gets a note of each scale's
/// direction. Throws `setting_error`.
void check_questions(const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                     studies::design& found);

}  // namespace understudy::panel
