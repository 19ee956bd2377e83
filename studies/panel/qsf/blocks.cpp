#include "studies/panel/qsf/blocks.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t steps_max = 5000;
constexpr std::size_t versions_max = 100;

bool is_on(const std::string& option) {
  return !option.empty() && option != "None" && option != "false";
}

void note_extras(const json& question, losses& lost) {
  static const RE2 template_only{R"((?s)/\*.*?\*/|Qualtrics\.SurveyEngine\.addOn\w+\(function\(\)|[\s{});])"};
  auto script = scalar_at(question, "QuestionJS");
  RE2::GlobalReplace(&script, template_only, "");
  if (!script.empty() && script != "false") {
    lost.insert("Its JavaScript is left out.");
  }
  if (!scalar_at(question, "Graphics").empty()) {
    lost.insert("A picture is left out. Describe it in words.");
  }
  if (scalar_at(question, "Selector") == "FLB") {
    lost.insert("Its file is left out.");
  }
}

}  // namespace

void block_reader::count_step() {
  if (++steps_ > steps_max) {
    throw input_error{"Its flow has more than {} steps, counting each turn of a loop. Split the survey.",
                      steps_max};
  }
}

std::string block_reader::tag_of(const std::string& question) const {
  const auto found = survey_.questions.find(question);
  const auto tag = found == survey_.questions.end() ? "" : trimmed(scalar_at(found->second, "DataExportTag"));
  return tag.empty() ? question : tag;
}

void block_reader::read(const json& block, const audience& reaching, const losses& inherited) {
  const auto& options = member(block, "Options");
  if (is_on(scalar_at(options, "RandomizeQuestions")) && member(block, "BlockElements").size() > 1) {
    draft_.note(fmt::format("Block \"{}\"", scalar_at(block, "Description")),
                "Its question randomisation is left out: all its questions are asked, in a fixed order.");
  }
  for (auto& turn : turns_of(block)) {
    turn.taking = both(reaching, turn.taking);
    logic_.loop = turn.prefix;
    read_turn(block, turn, inherited);
  }
  logic_.loop.clear();
}

std::vector<block_reader::loop_turn> block_reader::turns_of(const json& block) {
  const auto kind = scalar_at(member(block, "Options"), "Looping");
  if (!is_on(kind)) {
    return {{"", everybody()}};
  }
  const auto place = fmt::format("Block \"{}\"", scalar_at(block, "Description"));
  const auto& options = member(member(block, "Options"), "LoopingOptions");
  if (is_on(scalar_at(options, "Randomization"))) {
    draft_.note(place, "Its loop's randomisation is left out: every turn is taken, in a fixed order.");
  }
  std::vector<loop_turn> turns;
  const auto add_turn = [&](const std::string& key, audience taking) -> loop_turn& {
    count_step();
    auto& turn = turns.emplace_back(loop_turn{key + "_", std::move(taking)});
    turn.fields["${lm://CurrentLoopNumber}"] = std::to_string(turns.size());
    for (const auto& [number, value] : entries_of(entry_at(member(options, "Static"), key))) {
      turn.fields[fmt::format("${{lm://Field/{}}}", number)] = scalar(*value);
    }
    return turn;
  };
  const auto locator = scalar_at(options, "Locator");
  const auto source = survey_.questions.find(scalar_at(options, "QID"));
  const bool is_by_answer = locator.ends_with("/SelectedChoices") || locator.ends_with("/UnselectedChoices");
  if (kind == "Static") {
    for (const auto& entry : numbered_entries(member(options, "Static"))) {
      add_turn(entry.first, everybody());
    }
  } else if (source != survey_.questions.end() && (is_by_answer || locator.ends_with("/AllChoices"))) {
    losses ignored;
    const std::string comparison = locator.ends_with("/SelectedChoices") ? "Selected" : "NotSelected";
    for (const auto& option : choices_of(source->second, ignored)) {
      const auto chosen = fmt::format("q://{}/SelectableChoice/{}", source->first, option.key);
      add_turn(option.key, is_by_answer ? logic_.holds(chosen, comparison, "") : everybody())
          .fields["${lm://Field/1}"] = option.label;
    }
  }
  if (turns.empty()) {
    draft_.note(place, "Its loop is left out, so it is asked once.");
    turns.push_back({"", everybody()});
  }
  return turns;
}

void block_reader::read_turn(const json& block, const loop_turn& turn, const losses& inherited) {
  skips skipping;
  draft_.break_page();
  for (const auto& element : member(block, "BlockElements")) {
    count_step();
    if (scalar_at(element, "Type") == "Page Break") {
      draft_.break_page();
      continue;
    }
    auto lost = inherited;
    try {
      read_question(element, turn, skipping, lost);
    } catch (const unsupported& error) {
      lost = {fmt::format("Left out: {}.", error.what())};
    }
    for (const auto& text : lost) {
      draft_.note(tag_of(scalar_at(element, "QuestionID")), text);
    }
  }
}

void block_reader::read_question(const json& element, const loop_turn& turn, skips& skipping, losses& lost) {
  const auto id = scalar_at(element, "QuestionID");
  skipping.erase(id);
  if (!survey_.questions.contains(id)) {
    throw unsupported{"a block lists it, but the file does not have it"};
  }
  auto question = survey_.questions.at(id);
  for (const auto& [code, value] : turn.fields) {
    substitute(question, code, value);
  }
  auto shown = both(turn.taking, remaining_);
  for (const auto& skip : skipping) {
    shown = both(shown, all_but(skip.second));
  }
  for (const auto* name : {"DisplayLogic", "InPageDisplayLogic"}) {
    try {
      shown = has_entries(question, name) ? both(shown, logic_.holds(member(question, name), lost)) : shown;
    } catch (const unsupported& error) {
      lost.insert(
          fmt::format("It is shown to all who reach it. Its display logic is left out: {}.", error.what()));
    }
  }
  if (shown.empty()) {
    throw unsupported{"its logic lets nobody reach it"};
  }
  note_extras(question, lost);
  try {
    carry_choices_forward(question, lost);
    for (const auto& [readers, version] : with_fields_piped(question, shown)) {
      add_question({id, tag_of(id), turn.prefix}, version, readers, lost);
    }
  } catch (const unsupported& error) {
    lost = {fmt::format("Left out: {}.", error.what())};
  }
  read_skips(element, shown, skipping, lost);
}

void block_reader::read_skips(const json& element, audience shown, skips& skipping, losses& lost) {
  for (const auto& skip : member(element, "SkipLogic")) {
    try {
      const auto condition = scalar_at(skip, "Condition");
      const auto locator = scalar_at(skip, skip.contains("Locator") ? "Locator" : "ChoiceLocator");
      const auto leaving = condition == "Displayed"
                               ? shown
                               : both(shown, logic_.holds(locator, condition, scalar_at(skip, "Value")));
      if (const auto destination = scalar_at(skip, "SkipToDestination"); destination == "ENDOFSURVEY") {
        end_survey(leaving);
      } else {
        skipping[destination] = either(skipping[destination], leaving);
      }
      shown = both(shown, all_but(leaving));
    } catch (const unsupported& error) {
      lost.insert(
          fmt::format("Nobody skips the questions after it. Its skip logic is left out: {}.", error.what()));
    }
  }
}

void block_reader::carry_choices_forward(json& question, losses& lost) const {
  if (has_entries(question, "DynamicAnswers")) {
    throw unsupported{"its columns are carried forward from another question"};
  }
  if (!has_entries(question, "DynamicChoices")) {
    return;
  }
  std::string id;
  RE2::PartialMatch(scalar_at(member(question, "DynamicChoices"), "Locator"),
                    R"(^q://([^/]+)/ChoiceGroup/\w+Choices)", &id);
  if (!survey_.questions.contains(id) || has_entries(survey_.questions.at(id), "DynamicChoices")) {
    throw unsupported{"its choices are carried forward from a question that does not list them"};
  }
  auto choices = json::object();
  losses ignored;
  for (const auto& option : choices_of(survey_.questions.at(id), ignored)) {
    choices["x" + option.key] = {{"Display", option.label}, {"ExclusiveAnswer", option.is_exclusive}};
  }
  for (const auto& option : choices_of(question, ignored)) {
    choices[option.key] = entry_at(member(question, "Choices"), option.key);
  }
  question["Choices"] = std::move(choices);
  question.erase("ChoiceOrder");
  lost.insert(fmt::format("It shows all the choices of {}, not only those carried forward.", tag_of(id)));
}

std::vector<std::pair<audience, json>> block_reader::with_fields_piped(const json& question,
                                                                       const audience& shown) {
  static const RE2 field_code{R"(\$\{e://Field/([^{}"]+)\})"};
  const auto text = to_text(question);
  std::set<std::string> names;
  re2::StringPiece rest{text};
  for (std::string name; RE2::FindAndConsume(&rest, field_code, &name);) {
    names.insert(name);
  }
  std::vector<std::pair<audience, json>> versions{{shown, question}};
  for (const auto& name : names) {
    for (const auto& [readers, version] : std::exchange(versions, {})) {
      for (const auto& [holders, value] : logic_.values_of(name)) {
        count_step();
        if (auto narrowed = both(readers, holders); !narrowed.empty()) {
          const auto code = fmt::format("${{e://Field/{}}}", name);
          substitute(versions.emplace_back(std::move(narrowed), version).second, code, value.value_or(code));
        }
      }
      if (versions.size() > versions_max) {
        throw unsupported{fmt::format("its piped text makes more than {} versions of it", versions_max)};
      }
    }
  }
  return versions;
}

void block_reader::add_question(const origin& source, const json& question, const audience& shown,
                                losses& lost) {
  const auto text = read_html(scalar_at(question, "QuestionText"), lost);
  const auto type = scalar_at(question, "QuestionType");
  const bool has_one_option = type == "MC" && member(question, "Choices").size() == 1;
  if (has_one_option) {
    lost.insert("It has only one option, so its text is shown and nothing is asked.");
  }
  if (type == "DB" || has_one_option) {
    // The text of a graphic alone is a name that respondents do not see.
    if (!text.empty() && scalar_at(question, "SubSelector") != "WOTXB") {
      passages_.push_back({source.tag, text, shown, shown});
    }
    return;
  }
  const auto converted = convert_question(question, lost);
  for (const auto& each : converted) {
    for (const auto& version : take_passages(shown)) {
      count_step();
      const auto& readers = version.first;
      drafted_question drafted{each, source};
      drafted.text = pipe_text(
          trim(fmt::format("{}{} {}", version.second, text, each.text_after)),
          [&](const std::string& code) { return logic_.tag_of(code, readers, lost); }, lost);
      if (drafted.text.empty()) {
        drafted.text = "Please answer.";
        lost.insert("It has no text, so it says \"Please answer.\"");
      }
      drafted.asked = readers;
      draft_.add(std::move(drafted));
    }
  }
}

// A question has one text, so it is divided among those who are due different passages.
std::vector<std::pair<audience, std::string>> block_reader::take_passages(const audience& shown) {
  std::vector<std::pair<audience, std::string>> versions{{shown, ""}};
  for (auto& waiting : passages_) {
    for (auto& [readers, text] : std::exchange(versions, {})) {
      const bool is_needed = !both(readers, waiting.yet_to_read).empty();
      if (is_needed && !is_within(readers, waiting.due)) {
        versions.emplace_back(both(readers, all_but(waiting.due)), text);
        readers = both(readers, waiting.due);
      }
      versions.emplace_back(readers, is_needed ? fmt::format("{}{}\n\n", text, waiting.text) : text);
    }
    if (versions.size() > versions_max) {
      throw unsupported{fmt::format("the text before it makes more than {} versions of it", versions_max)};
    }
    waiting.yet_to_read =
        is_within(waiting.yet_to_read, shown) ? audience{} : both(waiting.yet_to_read, all_but(shown));
  }
  std::erase_if(passages_, [](const passage& each) { return each.yet_to_read.empty(); });
  return versions;
}

bool block_reader::screen_out(const alternative& leaving) {
  for (auto& question : draft_.questions) {
    const auto test =
        std::ranges::find(leaving, question.id, [](const auto& each) { return each.subject->id; });
    if (test == leaving.end() || question.page != draft_.questions.back().page ||
        !is_within(passing(*test), audience(1, leaving))) {
      continue;
    }
    const auto all = either(screened_out_[question.id], audience(1, alternative(1, *test)));
    if (all.size() == 1) {
      question.screen_out = setting_of(all.front().front());
      screened_out_[question.id] = all;
      return true;
    }
  }
  return false;
}

void block_reader::end_survey(const audience& leaving) {
  for (const auto& tests : both(leaving, remaining_)) {
    if (!screen_out(tests)) {
      remaining_ = both(remaining_, all_but(audience(1, tests)));
    }
  }
  std::erase_if(passages_, [&](const passage& each) {
    const bool is_closing = is_within(each.yet_to_read, leaving);
    if (is_closing) {
      draft_.note(each.tag, "Left out: no question follows this text.");
    }
    return is_closing;
  });
}

void block_reader::finish() {
  for (const auto& waiting : passages_) {
    draft_.note(waiting.tag, "Left out for those who get no question after this text.");
  }
}

}  // namespace understudy::panel::qsf
