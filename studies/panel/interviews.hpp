#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "simulation/survey/interview.hpp"

namespace understudy::panel {

/// What a unit's id has in place of a concept's, for the questions that are asked once.
std::string_view part_name(survey::timing ask);

/// `about` is a concept's id, or a `part_name`.
std::string interview_id(std::string_view user, std::string_view about);

/// The questions that one unit asks.
struct interview_part {
  survey::timing ask = survey::timing::before;
  /// The index of its concept, if it is about each.
  std::size_t about = 0;

  /// As `interview_id` takes it.
  std::string_view name_among(const std::vector<survey::stimulus>& concepts) const {
    return ask == survey::timing::each ? concepts[about].id : part_name(ask);
  }
};

/// The respondents from the place `first` in the list, up to but not including `end`.
struct interview_wave {
  std::size_t first = 0;
  std::size_t end = 0;
  /// The id of a question whose rows the units are to have in their results, beside any that a dry run made
  /// up; or "".
  std::string watched;
  /// By concept, whether it is no longer asked about. It may be empty.
  std::vector<bool> is_dropped;

  /// `assigned` is from `respondent_list::concepts_of`.
  bool asks_about(std::span<const std::uint8_t> assigned, std::size_t about) const {
    return (is_dropped.empty() || !is_dropped[about]) &&
           (assigned.empty() || std::ranges::count(assigned, about) > 0);
  }
};

/// The parts of the interview of the respondent at that place. There are none if all their concepts are
/// dropped.
std::vector<interview_part> parts_of_interview(const survey::survey_state& state,
                                               const std::vector<survey::stimulus>& concepts,
                                               const interview_wave& wave, std::size_t index);

/// The rows that a unit's result has, which may be none.
std::vector<survey::response> rows_in_result(const json& result);

/// How many units each respondent's interview has.
std::size_t count_interviews(const survey::survey_settings& settings, std::size_t concepts);

/// The wave's interviews, with its share of the baseline's and the back-test's. A respondent has a unit for
/// the questions before the concepts, then one for each concept, then one for the questions after them. A
/// unit in the theme sample has its open answers, by question id, in its result.
simulation::unit_group interviews_of(simulation::context& ctx,
                                     std::shared_ptr<const survey::survey_state> state, interview_wave wave);

}  // namespace understudy::panel
