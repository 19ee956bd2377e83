#pragma once

#include "studies/persona/speaker_arm.hpp"

namespace understudy::datasets {
UNDERSTUDY_JSON_MEMBERS(scale_item, text, trait, is_reversed)
UNDERSTUDY_JSON_MEMBERS(questionnaire, items, choices)
}  // namespace understudy::datasets

namespace understudy::persona {

/// Loads a questionnaire from studies/persona/scales. Only "ipip-50" has a Japanese version.
datasets::questionnaire shipped_scale(std::string_view name, bool in_japanese);

/// One of the eight ways to lay out an item and its choices in a prompt.
struct prompt_form {
  bool scale_first = false;
  bool letters = false;
  bool descending = false;

  static std::vector<prompt_form> all();
  /// Such as "item-digits-ascending"
  std::string name() const;

  /// Renders the template "item". `choices` run from disagreeing to agreeing.
  std::string render(const simulation::prompt_set& prompts, std::string_view item,
                     const std::vector<std::string>& choices, bool wants_reason = false) const;
  /// The answer, from 1 for the first of `choices` to 7. Nothing unless the reply starts with one symbol or
  /// is the text of one choice.
  std::optional<int> answer_in(std::string_view reply, const std::vector<std::string>& choices) const;
};

/// The scale's seven choices, or else those of the template "choices".
std::vector<std::string> choices_of(const datasets::questionnaire& scale,
                                    const simulation::prompt_set& prompts);

/// The body of a unit that asks every item in one form, and emits an `answer_row` for each.
task<> fill_in_questionnaire(simulation::context& ctx, speaker_arm subject, prompt_form form);

}  // namespace understudy::persona
