#pragma once

#include <vector>

#include "simulation/survey/question.hpp"

namespace understudy::survey {

/// Removes the answers that, by the same person's other answers, the questionnaire would have skipped. An
/// answer stays if what decides that is unknown. `entries` are an `answer_table`'s. Returns how many it
/// removed.
std::size_t remove_off_route_answers(json& entries, const std::vector<question>& questions);

}  // namespace understudy::survey
