// The evolve study's prompts: their variables, their export, their comparison, and the paper's example.

#include "core/files.hpp"
#include "tests/programs/evolve_setup.hpp"

namespace understudy::testing {
namespace {

/// The colour is in a column of its own, so each question is asked three times.
void write_parcels_with_columns(const lab& env) {
  std::string rows;
  for (std::size_t parcel = 0; parcel < 60; ++parcel) {
    json row{{"question", fmt::format("Where does parcel {} go?", parcel / 3)},
             {"colour", parcel_colours[parcel % 3]},
             {"sender's note", "private"},
             {"備考", parcel % 2 == 0 ? "{{colour}} & <b>" : ""},
             {"answer", fmt::format("bay {}", parcel % 3 + 2)}};
    if (parcel % 4 == 0) {
      row["options"] = {"bay 1", "bay 2", "bay 3", "bay 4", "bay 5"};
    }
    rows += to_text(row) + '\n';
  }
  env.folder.write("tasks.csv", rows);
}

/// What a user would write to fill a message.
std::string with_tags_filled(std::string_view text, const json& values) {
  std::string result;
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find("}}", open);
    const std::string name{trim(text.substr(open + 2, close - open - 2))};
    result.append(text.substr(0, open));
    result.append(values.contains(name) ? text_at(values, name)
                                        : std::string{text.substr(open, close + 2 - open)});
    text.remove_prefix(close + 2);
  }
  return result.append(text);
}

bool provider_saw(const lab& env, json messages, const json& values) {
  for (auto& each : messages) {
    each["content"] = with_tags_filled(text_at(each, "content"), values);
  }
  return std::ranges::any_of(env.provider.chat_requests(),
                             [&](const auto& request) { return request.body.at("messages") == messages; });
}

TEST(evolve_prompts, take_columns_and_are_exported_as_the_messages_that_were_sent) {
  lab env;
  write_evolve_experiment(env,
                          "start = 'It is {{ colour }}.'\nvariables = ['備考']\ngenerations = 1\n"
                          "description = 'Sort parcels.'");
  write_parcels_with_columns(env);
  // The teacher forgets the variables, and writes a tag of its own.
  env.provider.set_script([](const received_call& call) {
    const auto system = call.request.turns().front();
    const auto colour = std::ranges::find_if(
        parcel_colours, [&](const auto& name) { return contains(system, "colour: " + name); });
    send_text(call, is_for_teacher(call.request)
                        ? "Go by colour, not by {{answer}}."
                        : std::to_string((colour - parcel_colours.begin() + 1) % 4 + 1));
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"),
            "Go by colour, not by {{answer}}.\ncolour: {{colour}}\n備考: {{備考}}\n");
  EXPECT_THAT(all_prompts(env),
              AllOf(HasSubstr("must hold {{colour}}, {{備考}}"), HasSubstr("It is amber."),
                    HasSubstr("\ncolour: coral\n備考: \nQuestion:"), Not(HasSubstr("private"))));

  const auto exported = json::parse(env.read("out/best_messages.json"));
  EXPECT_EQ(to_text({exported.at("model"), exported.at("temperature"), exported.at("max_tokens")}),
            R"(["lab/model",0,100])");
  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 18);
  std::set<bool> forms;
  for (const auto& row : rows) {
    EXPECT_EQ(row.at("predicted"), row.at("answer"));
    auto values = row.at("columns");
    values["question"] = row.at("question");
    values["options"] = "1. bay 1\n2. bay 2\n3. bay 3\n4. bay 4\n5. bay 5";
    const bool has_own = row.at("row").get<int>() % 4 == 1;
    forms.insert(has_own);
    EXPECT_TRUE(provider_saw(env, exported.at(has_own ? "messages" : "messages_without_options"), values))
        << row;
  }
  EXPECT_EQ(forms.size(), 2);
}

TEST(evolve_prompts, are_exported_with_the_users_templates_and_with_several_questions) {
  lab env;
  write_evolve_experiment(
      env, "start = 'Sort.'\ngenerations = 0\nquestions_per_call = 2\n[prompts]\nanswer = 'mine.txt'",
      "budget_usd = 1\nlanguage = 'fr'", 2);
  env.folder.write("mine.txt", "In {{language}}: {{prompt}}");
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(0));
  const auto rows = env.read_lines("out/results.jsonl");
  const auto messages = json::parse(env.read("out/best_messages.json")).at("messages");
  EXPECT_EQ(messages.at(0).at("content"), "In French: Sort.");
  EXPECT_TRUE(provider_saw(
      env, messages, {{"question_1", rows.at(0).at("question")}, {"question_2", rows.at(1).at("question")}}));
}

TEST(evolve_prompts, with_a_mistake_are_refused_before_any_call) {
  const lab env;
  for (const auto& [study, expected_error] :
       {std::pair{"start = 'It is {{color}}.'", "Did you mean \"colour\"?"},
        {"start = 'Say {{answer}}.'", "tasks.csv has no such column"},
        {"variables = [\"sender's note\"]", "Rename the column"},
        {"variables = 'colour'\nquestions_per_call = 2", "must be 1"},
        {"[sweep]\n'evolve.start' = ['Sort.', 'By {{size}}.']", "{{size}}"},
        {"[sweep.evolve]\nstart = ['Sort.', 'absent.txt']", "absent.txt, which cannot be read"},
        {"start_texts = {a = 1}", "start_texts.a"},
        {"parents = 3\npopulation = 2", "less than parents"},
        {"parents = 3\nalgorithm = 'pareto'", "only for algorithm"},
        {"selection = 'latest'\nearly_drop = 0.1", "keeps every child"}}) {
    write_evolve_experiment(env, study);
    write_parcels_with_columns(env);
    const auto refused = env.run();
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(evolve_prompts, of_the_users_own_are_compared_by_a_sweep_of_start) {
  lab env;
  write_evolve_experiment(env, "generations = 0\nmetric = 'kendall'\nstart_texts.two = '" + rule_for(0, 2) +
                                   rule_for(1, 3) +
                                   "'\n[sweep]\n'evolve.start' = ['Sort.', 'all.txt', 'two']");
  const auto all_rules = rule_for(0, 2) + rule_for(1, 3) + rule_for(2, 4);
  env.folder.write("all.txt", all_rules);
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 3 * 60);
  auto summary = summary_of(env);
  EXPECT_THAT(
      text_at(summary, "finding"),
      HasSubstr("all.txt scored best of the 3. It beats the next, two: 0.0000 against 0.3333 on 60 rows"));
  const auto& next = summary.at("evolve").at("against_next");
  EXPECT_DOUBLE_EQ(next.at("p_two_sided_holm"), 3 * next.at("p_two_sided").get<double>());
  EXPECT_EQ(entry_with(summary.at("tests"), {{"metric", "kendall"}, {"swept", "start"}}).at("significant"),
            true);
  EXPECT_EQ(env.read("out/best_prompt.txt"), all_rules + '\n');

  env.folder.write("all.txt", "Please. " + rule_for(0, 2) + rule_for(1, 3));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("not significantly different from the next"));

  ASSERT_THAT(env.run({"--set", "evolve.generations=1"}), exits(0));
  summary = summary_of(env);
  EXPECT_EQ(summary.at("evolution").at(0).at("ancestry").at(0).at("prompt"), "Sort.");
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("Selection favours all.txt."));
}

TEST(evolve_prompts, are_asked_for_in_japanese_and_for_one_respondent_at_any_length) {
  for (const auto* seeks : {"rules", "respondent"}) {
    lab env;
    write_evolve_experiment(env, fmt::format("generations = 1\nseeks = '{}'", seeks),
                            "budget_usd = 9\nlanguage = 'ja'", 4);
    env.folder.write("tasks.csv", "question,answer\n甲は？,1\n乙は？,2\n丙は？,1\n丁は？,2\n");
    env.folder.write("options.txt", "東\n西\n");
    std::string long_prompt;
    while (long_prompt.size() < 9000) {
      long_prompt += "規則。";
    }
    const bool is_long = std::string_view{seeks} == "respondent";
    env.provider.set_script([&](const received_call& call) {
      if (const auto text = call.request.turns().front(); is_for_teacher(call.request)) {
        EXPECT_THAT(text, Not(::testing::ContainsRegex("[a-z] [a-z]")));
        EXPECT_EQ(contains(text, "この人"), is_long);
        EXPECT_EQ(contains(text, "字以内"), !is_long);
      }
      send_text(call, is_long ? long_prompt : "規則。");
    });
    ASSERT_THAT(env.run(), exits(0));
    EXPECT_THAT(all_prompts(env), HasSubstr("答えが見つかりません"));
    EXPECT_EQ(env.read("out/best_prompt.txt").size() > 9000, is_long);
  }
}

/// The strong model's own prompt has one rule of the three. The cheap model's teacher may learn the others.
process_result run_papers_evolution(lab& env, bool learns) {
  env.configure({}, fmt::format("[prices.'lab/strong']\n{}", scripted_provider::prices));
  write_evolve_experiment(env, "", "", 25);
  env.folder.write("experiment.toml", read_file(source_file("examples/papers/evolve.toml")));
  env.provider.set_script([learns](const received_call& call) {
    if (!is_for_teacher(call.request)) {
      evolve_models(call);
    } else if (call.request.body.at("model") == "strong") {
      send_text(call, rule_for(1, 3));
    } else {
      send_text(call,
                learns ? teacher_reply(call.request) : fmt::format("{} {}", call.number, rule_for(2, 4)));
    }
  });
  return env.command({"run", "experiment.toml", "--out", "out", "--set", "model=lab/model", "--set",
                      "evolve.baseline_model=lab/strong", "--set", "data.tasks=tasks.csv", "--set",
                      "data.options=options.txt"});
}

TEST(evolve_paper, prints_its_table_and_finds_that_the_cheap_model_beats_the_strong_one_only_if_it_does) {
  lab planted;
  const auto printed = run_papers_evolution(planted, true);
  ASSERT_THAT(printed, exits(0));
  EXPECT_THAT(printed.out, AllOf(::testing::ContainsRegex("generation +lab/strong +lab/model\n"),
                                 ::testing::ContainsRegex(R"(0 +0\.6800 \(1\) +0\.6[0-9]+ \(2\))"),
                                 ::testing::ContainsRegex(R"(4 +- +0\.0000 \(4\))")));
  EXPECT_THAT(
      text_at(summary_of(planted), "finding"),
      HasSubstr("With the winner, lab/model beats lab/strong with its first prompt: 0.0000 against 0.6800"));
  EXPECT_THAT(all_prompts(planted), AllOf(HasSubstr("this person"), Not(HasSubstr("at most"))));

  lab none;
  ASSERT_THAT(run_papers_evolution(none, false), exits(0));
  EXPECT_THAT(text_at(summary_of(none), "finding"),
              HasSubstr("is not significantly different from lab/strong"));
  EXPECT_EQ(summary_of(none).at("evolve").at("against_baseline").at(0).at("n"), 25);
}

}  // namespace
}  // namespace understudy::testing
