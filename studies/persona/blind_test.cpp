#include "studies/persona/blind_test.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/folder.hpp"
#include "simulation/ask.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

task<std::string> ask_judge(simulation::context& ctx, const speaker_arm& subject, const interview_row& row) {
  json values{{"answers", row.answers}};
  for (const auto& [letter, traits] : row.charts) {
    auto chart = person_values(traits.scores, "");
    chart["letter"] = letter;
    values["people"].push_back(std::move(chart));
  }
  const auto label = co_await simulation::ask_for_label(ctx, subject.prompts->render("judge", values),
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

std::vector<rating_row> read_ratings(const datasets::data_file& source, const datasets::column_map& columns) {
  std::map<std::pair<std::string, std::string>, std::string> choices;
  for_each_file(source, [&](const datasets::data_file& file) {
    if (file.path != source.path && !is_named_as_table(file)) {
      return;
    }
    read_table(file, rating_layout(), columns, [&](const datasets::row& record) {
      const auto choice = ascii_lower(record.cells[2]);
      if (choice == "a" || choice == "b") {
        choices[{record.cells[0].empty() ? file.name : std::string{record.cells[0]},
                 std::string{record.cells[1]}}] = choice == "a" ? "A" : "B";
      } else if (!choice.empty()) {
        refuse(file, record.line,
               fmt::format("the choice is \"{}\". Make it A or B.", abbreviate(record.cells[2], 40)));
      }
    });
  });
  if (choices.empty()) {
    throw input_error{"{} holds no ratings. Name a file that rating_sheet.html saved, or a folder of them.",
                      source.name};
  }
  std::vector<rating_row> rows;
  rows.reserve(choices.size());
  for (const auto& [key, choice] : choices) {
    rows.push_back({key.first, key.second, choice});
  }
  return rows;
}

task<> interview(simulation::context& ctx, speaker_arm subject, std::uint64_t seed) {
  const auto scale = ctx.input("tipi").get<datasets::questionnaire>();
  const auto choices = choices_of(scale, *subject.prompts);
  const auto opening = subject.opening_request(ctx);
  std::vector<task<chat_reply>> replies;
  for (const auto& item : scale.items) {
    auto request = opening;
    request.messages.push_back(
        {role::user, prompt_form{}.render(*subject.prompts, item.text, choices, true)});
    replies.push_back(ask_for_speech(ctx, std::move(request), {"interview"}));
  }
  const auto& person = *subject.person;
  interview_row row{.speaker = person.id, .method = subject.arm_name(), .choices = choices};
  for (const auto& reply : co_await when_all(std::move(replies))) {
    row.answers.push_back({scale.items[row.answers.size()].text, reply_parts{reply.text}.spoken});
  }
  const bool is_first = seeded_number(seed, {"side", person.id, row.method}) % 2 == 0;
  row.right = is_first ? "A" : "B";
  row.charts[row.right] = {person.traits};
  row.charts[is_first ? "B" : "A"] = {person.distractor};

  const json owner{{"speaker", row.speaker}, {"method", row.method}};
  const json shown{{"choices", row.choices}, {"answers", row.answers}, {"charts", row.charts}};
  row.case_id = "case-" + sha256{}.add_field(to_text(owner)).add_field(to_text(shown)).finish().substr(0, 12);
  if (!subject.settings->judge.empty()) {
    row.judges_choice = co_await ask_judge(ctx, subject, row);
  }
  ctx.emit_to(interviews_file, row);
}

}  // namespace understudy::persona
