#pragma once

#include "simulation/survey/interview.hpp"

namespace understudy::panel {

/// `about` is a concept's id, or `all_concepts`.
std::string interview_id(std::string_view user, std::string_view about);

/// How many interviews each respondent has.
std::size_t count_interviews(const survey::survey_settings& chosen, std::size_t concepts);

/// Interviews everybody, and those of the baseline and the back-test. If there are to be themes, an interview
/// of the sample for them concludes with its answers in words, by question.
task<> conduct_fieldwork(simulation::context& ctx, std::shared_ptr<const survey::moderator> host);

}  // namespace understudy::panel
