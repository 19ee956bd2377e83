#include "studies/persona/blind_test.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/folder.hpp"
#include "simulation/ask.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

task<std::string> judges_choice(simulation::context& ctx, const stand_in& prompt_builder, json shown) {
  json values{{"answers", shown.at("answers")}};
  for (const auto& [letter, traits] : shown.at("charts").items()) {
    speaker charted;
    std::ranges::transform(datasets::trait_names, charted.traits.begin(),
                           [&](auto name) { return member(traits, name).template get<double>(); });
    auto person = describe(charted);
    person["letter"] = letter;
    values["people"].push_back(std::move(person));
  }
  const auto label = co_await simulation::ask_for_label(ctx, prompt_builder.prompts->render("judge", values),
                                                        {"judge"}, {"person A", "person B"});
  co_return label == 0 ? "A" : "B";
}

}  // namespace

const datasets::table_layout& rating_layout() {
  static const datasets::table_layout layout{
      .fields = {{"rater", {"rater"}}, {"case", {"case"}, true}, {"choice", {"choice"}, true}},
      .row_lists = {"ratings"}};
  return layout;
}

json read_ratings(const datasets::data_file& source, const datasets::column_map& columns) {
  std::map<std::pair<std::string, std::string>, std::string> choices;
  for_each_file(source, [&](const datasets::data_file& file) {
    if (file.path != source.path && !is_named_as_table(file)) {
      return;
    }
    read_table(file, rating_layout(), columns, [&](const datasets::row& one) {
      const auto choice = ascii_lower(one.cells[2]);
      if (choice == "a" || choice == "b") {
        choices[{one.cells[0].empty() ? file.name : std::string{one.cells[0]}, std::string{one.cells[1]}}] =
            choice == "a" ? "A" : "B";
      } else if (!choice.empty()) {
        refuse(file, one.line,
               fmt::format("the choice is \"{}\". Make it A or B.", abbreviate(one.cells[2], 40)));
      }
    });
  });
  if (choices.empty()) {
    throw input_error{"{} holds no ratings. Name a file that rating_sheet.html saved, or a folder of them.",
                      source.name};
  }
  json rows;
  for (const auto& [by, choice] : choices) {
    rows.push_back({{"rater", by.first}, {"case", by.second}, {"choice", choice}});
  }
  return rows;
}

task<> interview(simulation::context& ctx, stand_in prompt_builder, std::uint64_t seed) {
  const auto scale = ctx.input("tipi").get<datasets::questionnaire>();
  const auto choices = choices_of(scale, *prompt_builder.prompts);
  const auto opening = prompt_builder.begin(ctx);
  std::vector<task<chat_reply>> asked;
  for (const auto& item : scale.items) {
    auto request = opening;
    request.messages.push_back(
        {role::user, prompt_form{}.render(*prompt_builder.prompts, item.text, choices, true)});
    asked.push_back(ask_aloud(ctx, std::move(request), {"interview"}));
  }
  json shown{{"choices", choices}};
  for (std::size_t number = 0; const auto& reply : co_await when_all(std::move(asked))) {
    shown["answers"].push_back({{"item", scale.items[number++].text}, {"text", voiced{reply.text}.spoken}});
  }
  const auto& who = *prompt_builder.who;
  const bool is_first = seeded_number(seed, {"side", who.id, arm_names[prompt_builder.method]}) % 2 == 0;
  shown["charts"] = {{"A", named(is_first ? who.traits : who.rival)},
                     {"B", named(is_first ? who.rival : who.traits)}};

  auto row = prompt_builder.fields();
  row["case"] = "case-" + sha256{}.add_field(to_text(row)).add_field(to_text(shown)).finish().substr(0, 12);
  row["right"] = is_first ? "A" : "B";
  row["judges_choice"] = prompt_builder.chosen->judge.empty()
                             ? json()
                             : json(co_await judges_choice(ctx, prompt_builder, shown));
  row.update(shown);
  ctx.emit_to(interviews_file, std::move(row));
}

}  // namespace understudy::persona
