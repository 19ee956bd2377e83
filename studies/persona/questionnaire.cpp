#include "studies/persona/questionnaire.hpp"

#include <re2/re2.h>

#include "core/case_folding.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"
#include "studies/persona/resources.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

constexpr int scale_points = 7;

/// The place, from 1, of the choice that the text spells out; or 0.
int place_of_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto match = std::ranges::find(choices, simulation::exact_form(text), simulation::exact_form);
  return match == choices.end() ? 0 : static_cast<int>(match - choices.begin()) + 1;
}

/// An item's answer, and the last reply.
struct item_reply {
  std::optional<int> answer;
  std::string text;
};

task<item_reply> ask_item(simulation::context& ctx, chat_request request, prompt_form form,
                          const std::vector<std::string>& choices) {
  item_reply last;
  const auto validate = [&](const chat_reply& reply) {
    last = {form.answer_in(reply.text, choices), reply.text};
    return last.answer ? "" : fmt::format("It must be one {} alone.", form.letters ? "letter" : "number");
  };
  try {
    co_await simulation::ask(
        ctx, std::move(request), {"item"},
        {.validate = validate, .is_persons_words = true, .thinking = simulation::thinking_tag::content});
  } catch (const simulation::unusable_reply& unusable) {
    last = {std::nullopt, last.text.empty() ? unusable.what() : last.text};
  }
  co_return last;
}

}  // namespace

datasets::questionnaire shipped_scale(std::string_view name, bool in_japanese) {
  datasets::questionnaire scale;
  for (const auto& row : split_trimmed(resources().at(fmt::format("scales/{}.tsv", name)), '\n')) {
    if (const auto cells = split(row, '\t'); !row.starts_with('#')) {
      scale.items.push_back(
          datasets::scale_item::parse(in_japanese ? cells.back() : cells[2], cells[0], cells[1]));
    }
  }
  return scale;
}

std::vector<prompt_form> prompt_form::all() {
  std::vector<prompt_form> forms(8);
  for (std::size_t bits = 0; bits < forms.size(); ++bits) {
    forms[bits] = {(bits & 4) != 0, (bits & 2) != 0, (bits & 1) != 0};
  }
  return forms;
}

std::string prompt_form::name() const {
  return fmt::format("{}-{}-{}", scale_first ? "scale" : "item", letters ? "letters" : "digits",
                     descending ? "descending" : "ascending");
}

std::string prompt_form::render(const simulation::prompt_set& prompts, std::string_view item,
                                const std::vector<std::string>& choices, bool wants_reason) const {
  json values{
      {"item", item}, {"scale_first", scale_first}, {"letters", letters}, {"wants_reason", wants_reason}};
  for (int place = 0; place < scale_points; ++place) {
    values["choices"].push_back({{"symbol", std::string(1, static_cast<char>((letters ? 'A' : '1') + place))},
                                 {"text", choices.at(descending ? scale_points - 1 - place : place)}});
  }
  return prompts.render("item", std::move(values));
}

std::optional<int> prompt_form::answer_in(std::string_view reply,
                                          const std::vector<std::string>& choices) const {
  // The answer starts with the symbol, followed by punctuation or the end of the line.
  static const RE2 opening{
      R"((?s)[\s*"(\[「]*([1-7a-g])(?:/7|です)?(?:$|[*")\]」]*(?:[.:)。、]|\s+[-–(]|\n|$))(.*))"};
  const auto offered = simulation::offered_answer(reply_parts{reply}.spoken).value_or("");
  std::string symbol;
  std::string rest;
  if (!RE2::FullMatch(fold_case(offered), opening, &symbol, &rest)) {
    const auto spelt = place_of_choice(offered, choices);
    return spelt > 0 ? std::optional{spelt} : std::nullopt;
  }
  const auto place = symbol[0] - (letters ? 'a' : '1') + 1;
  const auto answer = descending ? scale_points + 1 - place : place;
  // What follows may be a reason, but not a decimal, another choice or the rest of the scale.
  static const RE2 more_symbols{R"(^\s*\d|\n\s*[1-7a-g][.)]\s)"};
  const auto spelt = place_of_choice(split(trim(rest), '\n').front(), choices);
  const bool is_unambiguous = (spelt == 0 || spelt == answer) && !RE2::PartialMatch(rest, more_symbols);
  return place >= 1 && place <= scale_points && is_unambiguous ? std::optional{answer} : std::nullopt;
}

std::vector<std::string> choices_of(const datasets::questionnaire& scale,
                                    const simulation::prompt_set& prompts) {
  auto choices =
      scale.choices.empty() ? split_trimmed(prompts.render("choices", json::object()), '\n') : scale.choices;
  if (choices.size() != scale_points) {
    throw setting_error{"prompts.choices",
                        "prompts.choices must have seven lines, from disagreeing to agreeing."};
  }
  return choices;
}

task<> fill_in_questionnaire(simulation::context& ctx, speaker_arm subject, prompt_form form) {
  const auto scale = ctx.input("questionnaire").get<datasets::questionnaire>();
  const auto choices = choices_of(scale, *subject.prompts);
  const auto opening = subject.opening_request(ctx);
  std::vector<task<item_reply>> replies;
  for (const auto& item : scale.items) {
    auto request = opening;
    request.messages.push_back({role::user, form.render(*subject.prompts, item.text, choices)});
    replies.push_back(ask_item(ctx, std::move(request), form, choices));
  }
  for (std::size_t number = 0; const auto& [answer, text] : co_await when_all(std::move(replies))) {
    const auto& item = scale.items[number++];
    ctx.emit_to(questionnaire_file,
                answer_row{subject.person->id, subject.arm_name(), form.name(), number,
                           std::string{datasets::trait_names.at(item.trait)}, text, answer,
                           answer && item.is_reversed ? scale_points + 1 - *answer : answer});
  }
}

}  // namespace understudy::persona
