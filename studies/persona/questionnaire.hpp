#pragma once

#include "studies/persona/stand_in.hpp"

namespace understudy::datasets {
UNDERSTUDY_JSON_MEMBERS(scale_item, text, trait, is_reversed)
UNDERSTUDY_JSON_MEMBERS(questionnaire, items, choices)
}  // namespace understudy::datasets

namespace understudy::persona {

inline constexpr std::string_view questionnaire_file = "questionnaire.jsonl";

/// One of studies/persona/scales. Only "ipip-50" has Japanese.
datasets::questionnaire shipped_scale(std::string_view name, bool in_japanese);

/// One of the eight ways to put an item.
struct prompt_form {
  bool scale_first = false;
  bool letters = false;
  bool descending = false;

  static std::vector<prompt_form> all();
  /// "item-digits-ascending"
  std::string name() const;

  /// The template "item". `choices` run from disagreeing to agreeing.
  std::string render(const simulation::prompt_set& prompts, std::string_view item,
                     const std::vector<std::string>& choices, bool wants_reason = false) const;
  /// From 1 for the first of `choices` to 7, or nothing unless the reply opens with one symbol or is one
  /// choice.
  std::optional<int> answer_in(std::string_view reply, const std::vector<std::string>& choices) const;
};

/// The scale's own, or else those of the template "choices".
std::vector<std::string> choices_of(const datasets::questionnaire& scale,
                                    const simulation::prompt_set& prompts);

/// The body of a unit that puts every item in one form. An item that gets no usable reply has a null answer.
task<> fill_in_questionnaire(simulation::context& ctx, stand_in prompt_builder, prompt_form form);

}  // namespace understudy::persona
