#pragma once

#include "core/hash.hpp"
#include "tests/programs/sorting_office.hpp"

// A panel whose young like whatever folds and whose old like steel, and the scripted model that plays it.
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

/// Of each four people, three are young.
inline void write_street(const lab& here, std::size_t people, std::string_view tables,
                         std::string_view data = "", std::string_view study = "panel") {
  std::string rows = "id,age,town,weight\n";
  for (std::size_t number = 0; number < people; ++number) {
    rows += fmt::format("u{},{},{},{}\n", number, number % 4 == 0 ? "old" : "young",
                        number % 3 == 0 ? "York" : "Bath", number % 4 == 0 ? 9 : 1);
  }
  here.folder.write("people.csv", rows);
  here.folder.write("concepts.csv", "id,text,price\nflask,A steel flask.,$29\ncup,A cup that folds.,$12\n");
  here.folder.write(
      "experiment.toml",
      fmt::format(
          "study = '{}'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\npeople = 'people.csv'\n{}{}\n{}",
          study, study == "panel" ? "concepts = 'concepts.csv'\n" : "", data, tables));
}

/// The number of the option whose line has that text.
inline std::string number_of(std::string_view option, std::string_view message) {
  for (const auto line : split(message, '\n')) {
    if (contains(line, option) && line.find(". ") == 1) {
      return std::string{line.substr(0, 1)};
    }
  }
  return "0";
}

inline std::string code_themes(const question& asked) {
  const auto message = asked.turns().back();
  if (!contains(message, "<answer number")) {
    return R"({"themes": [{"name": "Keen", "meaning": "Wants it."}, {"name": "Cool", "meaning": "Does not."}]})";
  }
  json marks;
  for (const auto line : split(message, '\n')) {
    if (line.starts_with("<answer number")) {
      marks[std::to_string(marks.size() + 1)] =
          json::array({contains(line, "just my thing") ? "Keen" : "Cool"});
    }
  }
  return to_text(marks);
}

inline std::string walk_the_street(const question& asked) {
  const auto turns = asked.turns();
  const auto& last = turns.back();
  if (contains(last, "You are a market researcher")) {
    return code_themes(asked);
  }
  const bool is_nobody = !contains(turns.front(), "age: ");
  const std::string_view wish = contains(turns.front(), "age: young") ? "folds" : "steel";
  const bool is_pleased = contains(turns.at(1), wish);
  const auto first = number_of(wish, last);
  const std::vector<std::pair<std::string_view, std::string>> replies{
      {"Would you buy it?", std::to_string(is_nobody ? 3 : 2 + 3 * static_cast<int>(is_pleased))},
      {"Review it.", to_text({{"stars", is_pleased ? "4" : "1"}, {"review", "=1+1 <b>Noted</b>"}})},
      {"What would you pay?", is_pleased ? "$1,200.50" : R"({"answer": 3})"},
      {"Where would",
       is_pleased ? number_of("Work", last) + ", " + number_of("Train", last) : R"({"answer": []})"},
      {"Which would you buy?", to_text({{"answer", first}})},
      {"Rank them.", first + (first == "1" ? ", 2" : ", 1")},
      {"What holds you back", fmt::format("It lacks {}.", wish)}};
  const auto found =
      std::ranges::find_if(replies, [&](const auto& each) { return contains(last, each.first); });
  if (found != replies.end()) {
    return found->second;
  }
  return is_pleased ? "It is just my thing." : "Not for me.";
}

inline json findings_on(const lab& here, std::string_view id) {
  return entry_with(summary_of(here).at("questions"), {{"id", id}});
}

inline void follow_street(lab& here) {
  here.provider.follow([](const received_call& call) { say(call, walk_the_street(call.asked)); });
}

}  // namespace understudy::testing
