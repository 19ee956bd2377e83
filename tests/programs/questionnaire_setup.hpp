#pragma once

#include <fmt/format.h>
#include <re2/re2.h>

#include <functional>

#include "core/seeded_rng.hpp"
#include "tests/programs/panel_setup.hpp"

// A scripted respondent who reads a questionnaire's prompts as a model would, a page or a question at a time.

namespace understudy::testing {

/// One question of a call, as the respondent sees it.
struct seen_question {
  /// With its row, if it is a grid's.
  std::string text;
  /// Each label and its text, in the order shown.
  std::vector<std::pair<std::string, std::string>> options;
  /// The system prompt, and the whole conversation.
  std::string persona;
  std::string conversation;

  bool is(std::string_view words) const { return contains(text, words); }
  bool has_trait(std::string_view line) const { return contains(persona, line); }
  std::string label_of(std::string_view option) const {
    const auto match =
        std::ranges::find_if(options, [&](const auto& each) { return contains(each.second, option); });
    return match == options.end() ? "?" : match->first;
  }
  /// From 0 to `count` - 1. It depends on the persona and the name alone.
  int draw(std::string_view name, int count) const {
    return static_cast<int>(seeded_number(0, {persona, name}) % count);
  }
};

using respondent_script = std::function<json(const seen_question&)>;

/// By the name of its member in the reply.
inline std::map<std::string, seen_question> questions_in(const chat_request& request) {
  static const RE2 named{R"((q\d+): (.*))"};
  static const RE2 option{R"((\w{1,2})\.(?: (.*))?)"};
  const auto turns = request.turns();
  const seen_question blank{.persona = turns.front(), .conversation = join(turns, "\n")};
  const bool is_page = contains(turns.back(), "under its name");
  std::map<std::string, seen_question> questions;
  std::vector<seen_question*> current;
  if (!is_page) {
    current = {&(questions["answer"] = blank)};
    current.front()->text = turns.back();
  }
  for (const auto line : split(turns.back(), '\n')) {
    if (std::string name, text; is_page && RE2::FullMatch(line, named, &name, &text)) {
      if (!current.empty() && contains(current.back()->text, "Reply with")) {
        current.clear();
      }
      current.push_back(&(questions[name] = blank));
      current.back()->text = text;
    } else if (RE2::FullMatch(line, option, &name, &text)) {
      std::ranges::for_each(current, [&](auto* question) { question->options.emplace_back(name, text); });
    } else if (is_page && line.starts_with("Reply ") && !current.empty()) {
      current.back()->text += " Reply with";
    }
  }
  return questions;
}

inline scripted_provider::script respondents_who(const respondent_script& script) {
  return [script](const received_call& call) {
    if (contains(call.request.turns().back(), "You are a market researcher")) {
      send_text(call, theme_coder_reply(call.request));
      return;
    }
    json reply;
    for (const auto& [name, question] : questions_in(call.request)) {
      reply[name] = script(question);
    }
    send_text(call,
              call.request.body.contains("response_format") ? to_text(reply) : text_at(reply, "answer"));
  };
}

/// An experiment whose people come from `tables`, or from `data`.
inline void write_survey(const lab& env, std::string_view tables, std::string_view data = "") {
  env.folder.write("experiment.toml", fmt::format("study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 100\n"
                                                  "[data]\n{}\n[panel]\n{}",
                                                  data, tables));
}

/// people.csv, in which no two people are alike. One in three is old, and every other one lives in York.
inline void write_people(const lab& env, int count) {
  std::string rows = "id,age,town,shoe,weight\n";
  for (int number = 0; number < count; ++number) {
    rows += fmt::format("u{},{},{},{},{}\n", number, number % 3 == 0 ? "old" : "young",
                        number % 2 == 0 ? "York" : "Bath", number, 1 + number % 5 * 0.25);
  }
  env.folder.write("people.csv", rows);
}

/// A monadic test with a screener, a grid, NPS, a skip, piping and themes.
inline void write_concept_test(const lab& env, int people) {
  write_people(env, people);
  env.folder.write("concepts.csv",
                   "id,text\nflask,A steel flask.\ncup,A cup that folds.\nmug,A heated mug.\n"
                   "jar,A glass jar.\n");
  write_survey(env, R"toml(
concepts_per_person = 1
weights = 'weight'
segments = ['age', 'town', 'drinks']
themes = true
[[panel.questions]]
id = 'drinks'
text = 'How often do you drink coffee?'
type = 'choice'
options = ['Daily', 'Weekly', 'Never']
ask = 'before'
screen_out = 'Never'
[[panel.questions]]
id = 'is'
text = 'How far do you agree?'
type = 'grid'
rows = { useful = 'It is useful', new = 'It is new' }
ends = ['Not at all', 'Fully']
missing = "Don't know"
nets = { 'Three or more' = [3, 4, 5] }
[[panel.questions]]
id = 'score'
text = 'How likely are you to recommend it?'
type = 'nps'
[[panel.questions]]
id = 'why'
text = 'You gave {{answers.score}}. Why?'
type = 'text'
when = { score = { max = 6 } }
[[panel.questions]]
id = 'spend'
text = 'Where does your money go?'
type = 'sum'
options = ['Cafe', 'Home']
ask = 'after'
)toml",
               "people = 'people.csv'\nconcepts = 'concepts.csv'");
}

/// The planted truth: the flask is liked more, and the young find things newer. The town changes nothing.
inline json concept_test_answer(const seen_question& question) {
  const int flask = contains(question.conversation, "steel flask") ? 1 : 0;
  if (question.is("drink coffee")) {
    return question.label_of(
        std::array{"Never", "Daily", "Daily", "Weekly", "Weekly"}.at(question.draw("drinks", 5)));
  }
  if (question.is("It is useful")) {
    return question.draw("unsure", 10) == 0 ? question.label_of("Don't know")
                                            : std::to_string(1 + 2 * flask + question.draw("useful", 3));
  }
  if (question.is("It is new")) {
    return std::to_string((question.has_trait("age: young") ? 3 : 1) + question.draw("new", 3));
  }
  if (question.is("recommend")) {
    return std::to_string(2 + 3 * flask + question.draw("score", 6));
  }
  if (question.is("your money")) {
    const auto cafe = 10 * question.draw("cafe", 11);
    return {{question.label_of("Cafe"), cafe}, {question.label_of("Home"), 100 - cafe}};
  }
  return "Not for me.";
}

/// Each user's rows for that question.
inline std::multimap<std::string, json> rows_for(const lab& env, std::string_view question) {
  std::multimap<std::string, json> rows;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    if (text_at(row, "question") == question) {
      rows.emplace(text_at(row, "user"), row);
    }
  }
  return rows;
}

}  // namespace understudy::testing
