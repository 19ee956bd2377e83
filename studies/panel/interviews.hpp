#pragma once

#include "simulation/survey/interview.hpp"

namespace understudy::panel {

/// What a unit's id has in place of a concept's, for the questions that are asked once.
std::string_view part_name(survey::timing ask);

/// `about` is a concept's id, or a `part_name`.
std::string interview_id(std::string_view user, std::string_view about);

/// How many units each respondent's interview has.
std::size_t count_interviews(const survey::survey_settings& settings, std::size_t concepts);

/// Runs the panel's interviews, the baseline's and the back-test's. A respondent has a unit for the questions
/// before the concepts, then one for each concept, then one for the questions after them. A unit in the theme
/// sample has its open answers, by question id, in its result.
task<> run_interviews(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state);

}  // namespace understudy::panel
