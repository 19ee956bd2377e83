#pragma once

#include "core/hash.hpp"
#include "tests/programs/evolve_setup.hpp"

// Sets up the panel study, and its scripted model: young people like whatever folds, and old people like
// steel.
namespace understudy::testing {

inline constexpr std::string_view intent_question = R"(
[[panel.questions]]
id = 'intent'
text = 'Would you buy it?'
type = 'scale'
)";

inline constexpr std::string_view other_questions = R"(
[[panel.questions]]
id = 'why'
text = 'Why?'
type = 'text'
[[panel.questions]]
id = 'review'
text = 'Review it.'
type = 'review'
[[panel.questions]]
id = 'price'
text = 'What would you pay?'
type = 'number'
min = 0
[[panel.questions]]
id = 'where'
text = 'Where would you use it?'
type = 'multi'
options = ['Home', 'Work', 'Train']
[[panel.questions]]
id = 'pick'
text = 'Which would you buy?'
type = 'choice'
options = 'concepts'
[[panel.questions]]
id = 'order'
text = 'Rank them.'
type = 'rank'
options = 'concepts'
)";

/// Three in four people are young.
inline void write_panel_experiment(const lab& env, std::size_t people, std::string_view tables,
                                   std::string_view data = "", std::string_view study = "panel") {
  std::string rows = "id,age,town,weight\n";
  for (std::size_t number = 0; number < people; ++number) {
    rows += fmt::format("u{},{},{},{}\n", number, number % 4 == 0 ? "old" : "young",
                        number % 3 == 0 ? "York" : "Bath", number % 4 == 0 ? 9 : 1);
  }
  env.folder.write("people.csv", rows);
  env.folder.write("concepts.csv", "id,text,price\nflask,A steel flask.,$29\ncup,A cup that folds.,$12\n");
  env.folder.write(
      "experiment.toml",
      fmt::format(
          "study = '{}'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\npeople = 'people.csv'\n{}{}\n{}",
          study, study == "panel" ? "concepts = 'concepts.csv'\n" : "", data, tables));
}

/// The number of the option whose line has that text.
inline std::string option_number(std::string_view option, std::string_view message) {
  for (const auto line : split(message, '\n')) {
    if (contains(line, option) && line.find(". ") == 1) {
      return std::string{line.substr(0, 1)};
    }
  }
  return "0";
}

inline std::string theme_coder_reply(const chat_request& request) {
  const auto message = request.turns().back();
  if (!contains(message, "<answer number")) {
    return R"({"themes": [{"name": "Keen", "meaning": "Wants it."}, {"name": "Cool", "meaning": "Does not."}]})";
  }
  json labels;
  for (const auto line : split(message, '\n')) {
    if (line.starts_with("<answer number")) {
      labels[std::to_string(labels.size() + 1)] =
          json::array({contains(line, "just my thing") ? "Keen" : "Cool"});
    }
  }
  return to_text(labels);
}

inline std::string panel_reply(const chat_request& request) {
  const auto turns = request.turns();
  const auto& last = turns.back();
  if (contains(last, "You are a market researcher")) {
    return theme_coder_reply(request);
  }
  const bool lacks_persona = !contains(turns.front(), "age: ");
  const std::string_view preference = contains(turns.front(), "age: young") ? "folds" : "steel";
  const bool likes_concept = contains(turns.at(1), preference);
  const auto first = option_number(preference, last);
  const std::vector<std::pair<std::string_view, std::string>> replies{
      {"Would you buy it?", std::to_string(lacks_persona ? 3 : 2 + 3 * static_cast<int>(likes_concept))},
      {"Review it.", to_text({{"stars", likes_concept ? "4" : "1"}, {"review", "=1+1 <b>Noted</b>"}})},
      {"What would you pay?", likes_concept ? "$1,200.50" : R"({"answer": 3})"},
      {"Where would", likes_concept ? option_number("Work", last) + ", " + option_number("Train", last)
                                    : R"({"answer": []})"},
      {"Which would you buy?", to_text({{"answer", first}})},
      {"Rank them.", first + (first == "1" ? ", 2" : ", 1")},
      {"What holds you back", fmt::format("It lacks {}.", preference)}};
  const auto match =
      std::ranges::find_if(replies, [&](const auto& entry) { return contains(last, entry.first); });
  if (match != replies.end()) {
    return match->second;
  }
  return likes_concept ? "It is just my thing." : "Not for me.";
}

inline json question_summary(const lab& env, std::string_view id) {
  return entry_with(summary_of(env).at("questions"), {{"id", id}});
}

inline void use_panel_model(lab& env) {
  env.provider.set_script([](const received_call& call) { send_text(call, panel_reply(call.request)); });
}

}  // namespace understudy::testing
