#include <set>

#include "core/files.hpp"
#include "core/text.hpp"
#include "tests/programs/evolve_setup.hpp"

// Each folder in cases/ is a small model-written experiment that is easily misread. Its case.json has the
// model's reply and the right values.
namespace understudy::testing {
namespace {

/// Copies the case into the lab, and returns its case.json.
json set_up_case(const lab& env, const std::string& name) {
  std::filesystem::copy(source_file("tests/programs/cases") / name, env.folder.path());
  std::string prices;
  for (const auto* model : {"task", "teacher", "embed"}) {
    prices += fmt::format("[prices.'lab/{}']\n{}", model, scripted_provider::prices);
  }
  env.configure({}, prices);
  return json::parse(env.read("case.json"));
}

TEST(cases, a_models_reasoning_is_not_its_answer) {
  for (const auto* name : {"think-block-scored/a", "think-block-scored/b", "closing-think-only/a"}) {
    lab env;
    const auto test_case = set_up_case(env, name);
    env.provider.set_script([&](const received_call& call) { send_text(call, test_case.at("reply")); });
    ASSERT_THAT(env.run(), exits(0)) << name;
    const auto row = env.read_lines("out/results.jsonl").at(0);
    for (const auto& [path, value] : test_case.at("right").items()) {
      EXPECT_EQ((test_case.contains("field") ? row.at("answer") : row).at(json::json_pointer{'/' + path}),
                value)
          << name;
    }
  }
}

TEST(cases, a_ranking_follows_the_reasoning) {
  lab env;
  const auto test_case = set_up_case(env, "closing-think-only/b");
  env.provider.set_script([&](const received_call& call) { send_text(call, test_case.at("reply")); });
  ASSERT_THAT(env.run(), exits(0));
  auto row = env.read_lines("out/results.jsonl").at(0);
  std::ranges::reverse(row.at("candidates").get_ref<json::array_t&>());
  EXPECT_EQ(row.at("ranking"), row.at("candidates"));
}

TEST(cases, movielens_and_recbole_files_are_read_as_they_ship) {
  for (const auto* name : {"movielens-recbole/a", "movielens-recbole/c"}) {
    lab env;
    const auto test_case = set_up_case(env, name);
    env.provider.set_script([](const received_call& call) { send_text(call, "1, 2, 3, 4, 5"); });
    ASSERT_THAT(env.run(), exits(0)) << name;
    const auto rows = env.read_lines("out/results.jsonl");
    EXPECT_EQ(rows.size(), 4);
    for (const auto& row : rows) {
      EXPECT_THAT(text_at(row, "target_title"),
                  ::testing::StartsWith(test_case.at("last").at(text_at(row, "user"))));
    }
  }
}

TEST(cases, a_teachers_reasoning_stays_out_of_the_prompt) {
  lab env;
  const auto test_case = set_up_case(env, "teacher-thinks-into-prompt/a");
  env.provider.set_script([&](const received_call& call) {
    const auto turns = call.request.turns();
    if (is_for_teacher(call.request)) {
      send_text(call, test_case.at("teacher"));
    } else {
      const auto sum = 2 * std::stoi(turns.back().substr(turns.back().find("is ") + 3)) + 3;
      send_text(call, std::to_string(contains(turns.front(), "carefully") ? sum : 0));
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"), text_at(test_case, "right") + '\n');
}

TEST(cases, an_answer_gets_the_score_that_a_person_would_give) {
  for (const auto* name : {"answer-in-latex/a", "fractions-cut-short/a", "list-of-right-answers/a"}) {
    lab env;
    const auto test_case = set_up_case(env, name);
    const auto tasks = env.read_lines("tasks.jsonl");
    env.provider.set_script([&](const received_call& call) {
      const auto task = std::ranges::find_if(tasks, [&](const json& row) {
        return contains(call.request.turns().back(), text_at(row, "question"));
      });
      send_text(call, test_case.at("rows").at(task - tasks.begin()).at("reply"));
    });
    ASSERT_THAT(env.run(), exits(0)) << name;
    const auto rows = env.read_lines("out/results.jsonl");
    ASSERT_EQ(rows.size(), tasks.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i].at("scores").at(text_at(test_case, "metric")), test_case.at("rows").at(i).at("right"))
          << rows[i];
    }
  }
}

TEST(cases, a_benchmarks_answer_is_the_option_that_it_means) {
  for (const auto* name : {"benchmark-choice-rows/a", "benchmark-choice-rows/c"}) {
    const lab env;
    const auto expected = set_up_case(env, name).at("right");
    ASSERT_THAT(env.run(), exits(0)) << name;
    auto answers = json::object();
    for (const auto& row : env.read_lines("out/results.jsonl")) {
      answers[text_at(row, "question")] = row.at("answer_texts").at(0);
    }
    EXPECT_EQ(answers, expected);
  }
}

TEST(cases, ambiguous_data_is_refused_before_any_call) {
  const lab env;
  set_up_case(env, "benchmark-choice-rows/b");
  EXPECT_THAT(env.run().err, HasSubstr("the text of one option and the place of another"));
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(cases, a_survey_tools_second_header_is_not_a_person) {
  for (const auto* name : {"survey-second-header/a", "survey-second-header/c"}) {
    lab env;
    const auto test_case = set_up_case(env, name);
    env.provider.set_script([](const received_call& call) {
      const auto turns = call.request.turns();
      send_text(call, to_text({{"answer", join(turns, " ")}}));
    });
    ASSERT_THAT(env.run(), exits(0)) << name;
    std::set<std::string> users;
    std::string answers;
    for (const auto& row : env.read_lines("out/results.jsonl")) {
      users.emplace(text_at(row, "user"));
      answers += to_text(row);
    }
    EXPECT_EQ(json(users), test_case.at("users")) << name;
    for (const auto& told : test_case.at("told")) {
      EXPECT_THAT(answers, HasSubstr(told.get<std::string>())) << name;
    }
  }
}

TEST(cases, a_numeric_option_is_not_read_as_its_position) {
  lab env;
  const auto option = set_up_case(env, "options-that-are-numbers/a").at("means");
  env.provider.set_script([&](const received_call& call) { send_text(call, option); });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(entry_with(summary_of(env).at("questions").at(0).at("results").at(0).at("distribution"),
                       {{"answer", option}})
                .at("share"),
            1);
}

TEST(cases, a_shared_card_or_log_reaches_the_prompt_as_it_is_meant) {
  for (const auto* name : {"card-as-png/a", "card-macros/a", "chat-logs/a"}) {
    const lab env;
    const auto test_case = set_up_case(env, name);
    ASSERT_THAT(env.run(), exits(0)) << name;
    const auto character = json::parse(env.read("out/character.json"));
    for (const auto& text : member(test_case, "has")) {
      EXPECT_THAT(all_prompts(env), HasSubstr(text.get<std::string>()));
    }
    for (const auto& text : member(test_case, "lacks")) {
      EXPECT_THAT(all_prompts(env) + to_text(character), Not(HasSubstr(text.get<std::string>())));
    }
    for (const auto& pair : member(test_case, "right")) {
      EXPECT_EQ(character.at("dialogues"), json::array({{{"prompt", pair.at(0)}, {"response", pair.at(1)}}}));
    }
  }
}

TEST(cases, a_quote_in_a_tsv_file_may_be_literal) {
  const lab env;
  const auto expected = set_up_case(env, "tsv-bare-quotes/b").at("last");
  ASSERT_THAT(env.run(), exits(0));
  auto held_out = json::object();
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    held_out[text_at(row, "user")] = row.at("reference");
  }
  EXPECT_EQ(held_out, expected);
}

}  // namespace
}  // namespace understudy::testing
