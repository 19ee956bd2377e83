#pragma once

#include "simulation/survey/interview.hpp"

namespace understudy::panel {

/// `about` is a concept's id, or `all_concepts`.
std::string interview_id(std::string_view user, std::string_view about);

/// How many interviews each respondent has.
std::size_t count_interviews(const survey::survey_settings& settings, std::size_t concepts);

/// Runs the panel's interviews, the baseline's and the back-test's. An interview in the theme sample has its
/// open answers, by question id, as its unit's result.
task<> run_interviews(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state);

}  // namespace understudy::panel
