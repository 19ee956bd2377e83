#include "core/files.hpp"
#include "tests/programs/sorting_office.hpp"

// Each folder in cases/ is a small model-written experiment that is easily misread. Its case.json has the
// model's reply and the right values.
namespace understudy::testing {
namespace {

/// Copies the case into the lab, and gives its case.json.
json set_up_case(const lab& here, const std::string& name) {
  std::filesystem::copy(source_file("tests/programs/cases") / name, here.folder.path());
  std::string prices;
  for (const auto* model : {"task", "teacher", "embed"}) {
    prices += fmt::format("[prices.'lab/{}']\n{}", model, scripted_provider::prices);
  }
  here.configure({}, prices);
  return json::parse(here.read("case.json"));
}

TEST(cases, a_models_reasoning_is_not_its_answer) {
  for (const auto* name : {"think-block-scored/a", "think-block-scored/b", "closing-think-only/a"}) {
    lab here;
    const auto given = set_up_case(here, name);
    here.provider.follow([&](const received_call& call) { say(call, given.at("reply")); });
    ASSERT_THAT(here.run(), exits(0)) << name;
    const auto row = here.read_lines("out/results.jsonl").at(0);
    for (const auto& [path, value] : given.at("right").items()) {
      EXPECT_EQ((given.contains("field") ? row.at("answer") : row).at(json::json_pointer{'/' + path}), value)
          << name;
    }
  }
}

TEST(cases, a_ranking_follows_the_reasoning) {
  lab here;
  const auto given = set_up_case(here, "closing-think-only/b");
  here.provider.follow([&](const received_call& call) { say(call, given.at("reply")); });
  ASSERT_THAT(here.run(), exits(0));
  auto row = here.read_lines("out/results.jsonl").at(0);
  std::ranges::reverse(row.at("candidates").get_ref<json::array_t&>());
  EXPECT_EQ(row.at("ranking"), row.at("candidates"));
}

TEST(cases, a_teachers_reasoning_stays_out_of_the_prompt) {
  lab here;
  const auto given = set_up_case(here, "teacher-thinks-into-prompt/a");
  here.provider.follow([&](const received_call& call) {
    const auto turns = call.asked.turns();
    if (is_for_teacher(call.asked)) {
      say(call, given.at("teacher"));
    } else {
      const auto sum = 2 * std::stoi(turns.back().substr(turns.back().find("is ") + 3)) + 3;
      say(call, std::to_string(contains(turns.front(), "carefully") ? sum : 0));
    }
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.read("out/best_prompt.txt"), text_at(given, "right") + '\n');
}

TEST(cases, an_answer_gets_the_mark_that_a_person_would_give) {
  for (const auto* name : {"answer-in-latex/a", "fractions-cut-short/a", "list-of-right-answers/a"}) {
    lab here;
    const auto given = set_up_case(here, name);
    const auto tasks = here.read_lines("tasks.jsonl");
    here.provider.follow([&](const received_call& call) {
      const auto task = std::ranges::find_if(tasks, [&](const json& each) {
        return contains(call.asked.turns().back(), text_at(each, "question"));
      });
      say(call, given.at("rows").at(task - tasks.begin()).at("reply"));
    });
    ASSERT_THAT(here.run(), exits(0)) << name;
    const auto rows = here.read_lines("out/results.jsonl");
    ASSERT_EQ(rows.size(), tasks.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i].at("scores").at(text_at(given, "metric")), given.at("rows").at(i).at("right"))
          << rows[i];
    }
  }
}

TEST(cases, a_benchmarks_answer_is_the_option_that_it_means) {
  for (const auto* name : {"benchmark-choice-rows/a", "benchmark-choice-rows/c"}) {
    const lab here;
    const auto right = set_up_case(here, name).at("right");
    ASSERT_THAT(here.run(), exits(0)) << name;
    auto answers = json::object();
    for (const auto& row : here.read_lines("out/results.jsonl")) {
      answers[text_at(row, "question")] = row.at("answer_texts").at(0);
    }
    EXPECT_EQ(answers, right);
  }
}

TEST(cases, what_cannot_be_read_with_confidence_is_refused_before_any_call) {
  for (const auto& [name, complaint] :
       {std::pair{"benchmark-choice-rows/b", "the text of one option and the place of another"},
        {"survey-second-header/a", "people.csv, line 2: the row is a second header"},
        {"survey-second-header/c", "people.csv, line 2: the row is a second header"}}) {
    const lab here;
    set_up_case(here, name);
    EXPECT_THAT(here.run().err, HasSubstr(complaint));
    EXPECT_EQ(here.provider.calls(), 0);
  }
}

TEST(cases, an_option_that_is_a_number_is_not_taken_for_its_place) {
  lab here;
  const auto meant = set_up_case(here, "options-that-are-numbers/a").at("means");
  here.provider.follow([&](const received_call& call) { say(call, meant); });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(entry_with(summary_of(here).at("questions").at(0).at("results").at(0).at("distribution"),
                       {{"answer", meant}})
                .at("share"),
            1);
}

TEST(cases, a_quote_in_a_file_of_tabs_may_be_only_a_quote) {
  const lab here;
  const auto right = set_up_case(here, "tsv-bare-quotes/b").at("last");
  ASSERT_THAT(here.run(), exits(0));
  auto held_out = json::object();
  for (const auto& row : here.read_lines("out/results.jsonl")) {
    held_out[text_at(row, "user")] = row.at("reference");
  }
  EXPECT_EQ(held_out, right);
}

}  // namespace
}  // namespace understudy::testing
