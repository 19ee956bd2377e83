#include "tests/programs/evolve_setup.hpp"

namespace understudy::testing {
namespace {

strings teacher_requests(const lab& env) {
  strings texts;
  for (const auto& request : env.provider.chat_requests()) {
    if (is_for_teacher(request)) {
      texts.push_back(join(request.turns(), "\n"));
    }
  }
  return texts;
}

class each_algorithm : public ::testing::TestWithParam<const char*> {};

TEST_P(each_algorithm, finds_the_hidden_rule_and_shows_the_teacher_no_test_question) {
  lab env;
  write_evolve_experiment(env, GetParam());
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(0));

  EXPECT_THAT(env.read("out/best_prompt.txt"),
              AllOf(HasSubstr(rule_for(0, 2)), HasSubstr(rule_for(1, 3)), HasSubstr(rule_for(2, 4))));
  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 18);
  const auto teacher_text = join(teacher_requests(env), "\n");
  EXPECT_THAT(teacher_text, HasSubstr("parcel number"));
  for (const auto& row : rows) {
    EXPECT_EQ(row.at("predicted"), row.at("answer"));
    EXPECT_EQ(to_text(row.at("scores")), R"({"lcs":1.0,"kendall":0.0,"exact":1.0,"f1":1.0})");
    EXPECT_THAT(teacher_text, Not(HasSubstr(text_at(row, "question"))));
  }
  const auto summary = summary_of(env);
  const auto& gain = summary.at("evolution").at(0).at("gain");
  EXPECT_EQ(gain.at("verdict"), "better");
  EXPECT_GT(gain.at("ci95").at(0), 0);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("The winner beats the first prompt on 18 test rows"));
  EXPECT_THAT(summary.at("warnings"), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    evolve, each_algorithm,
    ::testing::Values("generations = 3", "population = 3\nchildren = 2\ngenerations = 8",
                      "selection = 'latest'\nquestions_per_call = 7\ngenerations = 3",
                      "algorithm = 'pareto'\ngenerations = 12",
                      "algorithm = 'promptbreeder'\ngenerations = 30\nvalidation = 9\ntest = 18"));

TEST(evolve, raising_generations_pays_only_for_the_new_and_an_estimate_knows_it) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort them.'\ngenerations = 1");
  env.provider.set_script(evolve_models);
  // 24 + 18 for each prompt, one for the teacher, and 18 test rows for each of the two.
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 2 * 42 + 1 + 2 * 18);
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 2 * 42 + 1 + 2 * 18);
  const auto shorter = env.read("out/generations.jsonl");

  const strings longer{"--set", "evolve.generations=2"};
  EXPECT_EQ(env.query({"estimate", "experiment.toml", longer[0], longer[1]}).at("calls"), 42 + 1 + 18);
  const auto calls_before = env.provider.calls();
  ASSERT_THAT(env.run(longer), exits(0));
  EXPECT_EQ(env.provider.calls() - calls_before, 42 + 1 + 18);
  EXPECT_TRUE(env.read("out/generations.jsonl").starts_with(shorter));
  const auto last = env.read_lines("out/generations.jsonl").back();
  EXPECT_EQ(last.at("parents"), json::array({"1.1"}));
  EXPECT_EQ(last.at("lines"), 3);
  EXPECT_EQ(last.at("calls"), 3 * 42 + 2);
}

TEST(evolve, a_call_that_failed_once_does_not_change_the_lineage_of_a_longer_run) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort them.'\ngenerations = 2\nselection = 'latest'");
  env.provider.set_script([](const received_call& call) {
    const bool is_refused = call.number >= 15 && call.number < 30 && call.repeat == 0;
    is_refused ? call.refuse(400, "content_filter", "It was flagged.") : evolve_models(call);
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("as wrong"));
  const auto shorter = env.read("out/generations.jsonl");
  const auto calls_before = env.provider.calls();
  ASSERT_THAT(env.run({"--set", "evolve.generations=3"}), exits(0));
  EXPECT_LE(env.provider.calls() - calls_before, 42 + 1 + 18);
  EXPECT_TRUE(env.read("out/generations.jsonl").starts_with(shorter));
}

TEST(evolve, learns_from_an_answer_that_kendall_does_not_penalise) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort them.'\ngenerations = 1\nclosed = true");
  env.folder.write("tasks.csv", "question,answer\nWhich?,4 2\n");
  env.provider.set_script([](const received_call& call) {
    const auto* const answer = contains(call.request.turns().front(), "Name both.") ? "4, 2" : "4";
    send_text(call, is_for_teacher(call.request) ? "Name both." : answer);
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"), "Name both.\n");
}

TEST(evolve, five_kills_in_five_hundred_generations_change_no_line_of_the_lineage) {
  const auto prepare = [](lab& env, const std::shared_ptr<std::atomic<std::size_t>>& call_limit) {
    write_evolve_experiment(env, "algorithm = 'pareto'\nminibatch = 1\ngenerations = 500\nvalidation = 2",
                            "budget_usd = 100", 12);
    // Scores are pseudo-random, so there is always something to learn.
    env.provider.set_script([call_limit](const received_call& call) {
      wait_until([&] { return call.number < *call_limit; });
      const auto hash = seeded_number(call.request.body.value("seed", 0), {call.request.digest()});
      send_text(call, is_for_teacher(call.request) ? fmt::format("Rule {}.", hash)
                                                   : fmt::format("{}, {}", hash % 4 + 1, hash / 4 % 4 + 1));
    });
  };
  lab env;
  const auto call_limit = std::make_shared<std::atomic<std::size_t>>(0);
  prepare(env, call_limit);
  auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  for (std::uint64_t kill = 0; kill < 5; ++kill) {
    const auto kill_at = env.provider.calls() + 1 + seeded_number(kill, {"moment"}) % 170;
    *call_limit = kill_at + 5;
    wait_until([&] { return env.provider.calls() >= kill_at; });
    daemon->kill();
    daemon = env.start_daemon();
  }
  EXPECT_EQ(env.query({"status", id}).at("state"), "running");
  *call_limit = SIZE_MAX;
  const auto results = final_results(env, id);

  lab reference;
  prepare(reference, call_limit);
  ASSERT_THAT(reference.run(), exits(0));
  EXPECT_EQ(env.read_lines("out/generations.jsonl").size(), 501);
  EXPECT_EQ(env.read("out/generations.jsonl"), reference.read("out/generations.jsonl"));
  EXPECT_EQ(results, reference.read("out/results.jsonl"));
  EXPECT_LT(env.read("out/report.html").size(), 200'000);
}

TEST(evolve, pauses_at_max_calls_with_the_best_prompt_so_far_and_goes_on) {
  lab env;
  write_evolve_experiment(env, "generations = 3", "budget_usd = 100\nmax_calls = 5");
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(3));
  EXPECT_EQ(split(env.read("out/best_prompt.txt"), '\n').size(), 3);

  ASSERT_THAT(env.run({"--set", "max_calls=100"}), exits(3));
  EXPECT_EQ(split(env.read("out/best_prompt.txt"), '\n').size(), 4);
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("not yet tested"));
  ASSERT_THAT(env.run({"--set", "max_calls=1000"}), exits(0));
  EXPECT_EQ(env.query({"ls"}).size(), 1);
}

TEST(evolve, rejects_cut_off_or_long_prompts_and_fails_if_the_teacher_writes_no_others) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort them.'\ngenerations = 2\nmax_prompt_tokens = 20");
  env.provider.set_script([](const received_call& call) {
    if (!is_for_teacher(call.request)) {
      evolve_models(call);
      return;
    }
    const bool is_cut = call.request.output_cap() == 4096;
    send_text(call, rule_for(0, 2) + std::string(is_cut ? 0 : 100, '!'),
              is_cut ? ending::cut_off : ending::complete);
  });
  for (const auto& [cap, problem] :
       {std::pair{4096, "max_tokens under [roles.teacher]"}, {500, "too long"}}) {
    ASSERT_THAT(env.run({"--set", fmt::format("roles.teacher.max_tokens={}", cap)}), exits(0));
    EXPECT_THAT(env.read("out/generations.jsonl"), Not(HasSubstr(rule_for(0, 2))));
    EXPECT_THAT(to_text(summary_of(env).at("warnings")),
                AllOf(HasSubstr("2 candidates"), HasSubstr(problem)));
  }
  EXPECT_THAT(env.run({"--set", "evolve.generations=50"}), exits(4));
  EXPECT_EQ(env.read_lines("out/generations.jsonl").size(), 10);
  EXPECT_EQ(env.read("out/best_prompt.txt"), "Sort them.\n");
}

TEST(evolve, shows_a_small_teacher_its_examples_in_minibatches) {
  constexpr std::size_t bytes_max = 1500;
  for (const auto* context : {"teacher_context = 1000", ""}) {
    lab env;
    write_evolve_experiment(env, fmt::format("generations = 8\n{}", context));
    env.provider.set_script([](const received_call& call) {
      call.request.turns().front().size() > bytes_max
          ? call.refuse(400, "context_length_exceeded", "This model's maximum context length is less.")
          : evolve_models(call);
    });
    ASSERT_THAT(env.run(), exits(0));
    EXPECT_EQ(summary_of(env).at("evolution").at(0).at("best").at("score"), 1);
    const auto refused =
        std::ranges::count_if(teacher_requests(env), [](auto& text) { return text.size() > bytes_max; });
    EXPECT_EQ(refused == 0, *context != '\0');
  }
}

TEST(evolve, warns_of_copied_examples_and_of_a_closed_setting) {
  lab env;
  write_evolve_experiment(env, "closed = true\nstart = 'Sort them.'\ngenerations = 1", "budget_usd = 100", 9);
  env.provider.set_script([](const received_call& call) {
    send_text(call, is_for_teacher(call.request)
                        ? "WHERE does parcel number 003 in amber go: " + rule_for(0, 2)
                        : task_reply(call.request));
  });
  // Every split is the same nine rows, and each prompt answers them once.
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 2 * 9 + 1);
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("has copied 1 training example,"), HasSubstr("were learnt from"),
                    HasSubstr("<ins>WHERE"), HasSubstr("<del>Sort them.")));
}

TEST(evolve, gives_each_role_its_model_and_says_when_the_baseline_is_passed) {
  lab env;
  env.configure({},
                fmt::format("[prices.'lab/wise']\n{0}[prices.'lab/strong']\n{0}", scripted_provider::prices));
  write_evolve_experiment(env,
                          "generations = 3\nteacher = 'lab/wise'\nbaseline_model = "
                          "'lab/strong'\n[roles.teacher]\nmax_tokens = 777\ntemperature = 0.25");
  env.provider.set_script([](const received_call& call) {
    const bool is_strong = call.request.body.at("model") == "strong" && is_for_teacher(call.request);
    is_strong ? send_text(call, rule_for(0, 2) + rule_for(1, 3)) : evolve_models(call);
  });
  const auto status = env.run().document();
  for (const auto& request : env.provider.chat_requests()) {
    if (const auto model = text_at(request.body, "model"); model != "strong") {
      EXPECT_EQ(std::tuple(model, request.output_cap(), request.body.at("temperature").get<double>()),
                is_for_teacher(request) ? std::tuple("wise", 777, 0.25) : std::tuple("model", 100, 0.0));
    }
  }
  const auto summary = summary_of(env);
  const auto& baseline = summary.at("evolution").at(0).at("baseline");
  EXPECT_EQ(baseline.at("calls"), 1 + 18);
  EXPECT_THAT(baseline.at("passed").at("generation").get<int>(), ::testing::AnyOf(1, 2));
  EXPECT_LT(baseline.at("passed").at("cost_usd"), status.at("spent_usd"));
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("passed the first prompt of lab/strong"));
  EXPECT_EQ(summary.at("conditions").at(2).at("scores").at("kendall").at("n"), 18);
}

TEST(evolve, applies_a_prompt_from_a_file_to_rows_without_answers) {
  lab env;
  write_evolve_experiment(env, "generations = 0\nstart = 'best_prompt.txt'");
  EXPECT_THAT(env.run().err, HasSubstr("best_prompt.txt, which cannot be read"));
  env.folder.write("best_prompt.txt", rule_for(1, 3) + "\r\n");
  env.folder.write("tasks.csv",
                   "Question\nWhere does black go?\nWhere does amber go?\nWhere does black go?\n");
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(0));
  strings answers;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    answers.push_back(to_text(row.at("predicted")) + to_text(row.at("predicted_texts")));
  }
  EXPECT_EQ(answers, (strings{R"([3]["bay 3"])", R"([1]["bay 1"])", R"([3]["bay 3"])"}));
  EXPECT_EQ(env.provider.calls(), 2);
}

TEST(evolve, sweeps_the_algorithms_on_one_split_and_exports_the_best_of_them) {
  lab env;
  write_evolve_experiment(env, "generations = 3\n[sweep]\n'evolve.algorithm' = ['promptbreeder', 'memetic']");
  env.provider.set_script(evolve_models);
  const auto status = env.run().document();
  EXPECT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  const auto summary = summary_of(env);
  ASSERT_EQ(summary.at("evolution").size(), 2);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("Selection favours memetic. The winner beats"));
  EXPECT_THAT(env.read("out/best_prompt.txt"), HasSubstr(rule_for(2, 4)));
}

TEST(evolve, gives_the_same_results_with_and_without_batches) {
  lab env;
  write_evolve_experiment(env, "generations = 1", "budget_usd = 100\nbatch = true", 10);
  ASSERT_THAT(env.run(), exits(0));
  const auto results = env.read("out/results.jsonl");
  const auto direct = env.run({"--set", "batch=false"}).document();
  EXPECT_EQ(direct.at("calls").at("sent"), 0);
  EXPECT_EQ(env.read("out/results.jsonl"), results);
}

TEST(evolve, scores_by_the_users_program_which_is_tried_first_and_sees_no_key) {
  lab env;
  write_evolve_experiment(
      env, "generations = 1\nmetric = 'command'\ncommand = 'sh score.sh'\ncommand_timeout_s = 20",
      "budget_usd = 100", 10);
  env.provider.set_script(evolve_models);
  for (const auto& [script, expected_error] :
       {std::pair{"echo no such module >&2; exit 3", "exited with 3. no such module"},
        {"echo 7", "printed \"7\""},
        {"sleep 60", "took longer"}}) {
    env.folder.write("score.sh", script);
    const auto refused =
        env.run({"--set", contains(script, "sleep") ? "evolve.command_timeout_s=0.1" : "seed=1"});
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.calls(), 0);

  env.folder.write("score.sh", R"sh(read -r line; echo "$line $LAB_KEY" >> seen.jsonl; echo noise
case "$line" in *'"predicted":[1]'*) echo '{"score": 0.25, "feedback": "Bay 1 is closed."}';; *) echo 1;; esac)sh");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(teacher_requests(env).back(), HasSubstr("Score: 0.25 of 1. Bay 1 is closed."));
  const auto seen = env.read_lines("seen.jsonl");
  EXPECT_EQ(seen.back().at("options").size(), 4);
  // Its scores are stored, so only the trial is run again.
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read_lines("seen.jsonl").size(), seen.size() + 1);
}

TEST(evolve, scores_by_a_judge_and_counts_unscored_rows_as_failed) {
  lab env;
  write_evolve_experiment(env,
                          "generations = 0\nstart = 'Sort them.'\nmetric = 'judge'\nrubric = 'Be right.'",
                          "budget_usd = 100", 3);
  env.provider.set_script([](const received_call& call) {
    const auto text = call.request.turns().front();
    if (!contains(text, "Be right.")) {
      evolve_models(call);
      return;
    }
    send_text(call, contains(text, "coral") ? "Eleven!" : R"({"feedback": "Nearly.", "score": 7})");
  });
  ASSERT_THAT(env.run(), exits(4));
  const auto condition = summary_of(env).at("conditions").at(0);
  EXPECT_EQ(condition.at("scores").at("judge").at("mean"), 0.7);
  EXPECT_EQ(condition.at("failed"), 1);
}

TEST(evolve, refuses_mistakes_before_any_call) {
  const lab env;
  for (const auto& [study, expected_error] :
       {std::pair{"metric = 'judge'", "needs a rubric"},
        {"metric = 'number'", "not for a choice among options"},
        {"command = 'true'", "only for metric"},
        {"metric = 'command'\ncommand = 'absent-program'", "no program"},
        {"teacher = 'wise'", "names no provider"},
        {"train = 50\ntest = 20", "do not reach"},
        {"algorithm = 'promptbreeder'\npopulation = 1", "from 2"},
        {"[roles.tutor]\nmax_tokens = 5", "no role \"tutor\""},
        {"[data.columns]\nanswer = 'label'", "no column \"label\""}}) {
    write_evolve_experiment(env, study);
    const auto refused = env.run();
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(evolve, by_default_a_prompt_that_names_only_the_first_option_does_not_win) {
  lab env;
  write_evolve_experiment(env, "start = 'Name all.'\ngenerations = 1");
  std::string rows = "question,answer\n";
  for (int number = 0; number < 100; ++number) {
    rows += fmt::format("Parcel {}?,bay 1; bay 2\n", number);
  }
  env.folder.write("tasks.csv", rows);
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (is_for_teacher(call.request)) {
      send_text(call, "Name one.");
    } else if (contains(turns.front(), "Name one.")) {
      send_text(call, "1");
    } else {
      send_text(call, seeded_number(0, {turns.back()}) % 4 == 0 ? "3, 4" : "1, 2");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"), "Name all.\n");
  ASSERT_THAT(env.run({"--set", "evolve.metric=kendall"}), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"), "Name one.\n") << "as in the paper";
}

TEST(evolve, a_winner_that_tests_worse_is_not_exported_and_closed_keeps_the_test_rows_unseen) {
  lab env;
  write_evolve_experiment(env, "start = 'Old.'\ngenerations = 1\nclosed = true");
  env.folder.write("tasks.csv", "question,answer\nKnown A?,bay 1\nKnown B?,bay 1\nUnseen C?,bay 2\n");
  env.folder.write("test.csv", "question,answer\nUnseen C?,bay 2\nUnseen D?,bay 2\n");
  env.provider.set_script([](const received_call& call) {
    if (is_for_teacher(call.request)) {
      EXPECT_THAT(call.request.turns().front(), Not(HasSubstr("Unseen")));
      send_text(call, "New.");
    } else {
      send_text(call, contains(call.request.turns().front(), "New.") ? "1" : "2");
    }
  });
  ASSERT_THAT(env.run({"--set", "data.test=test.csv"}), exits(0));
  EXPECT_EQ(env.read("out/best_prompt.txt"), "Old.\n");
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("So best_prompt.txt has the first prompt."));
  EXPECT_THAT(env.run({"--set", "data.test=tasks.csv"}).err, HasSubstr("none is left to learn from"));
}

TEST(evolve, editing_a_scoring_script_invalidates_its_cached_scores) {
  lab env;
  env.provider.set_script(evolve_models);
  const std::string large = "# " + std::string(2 << 20, 'x') + '\n';
  for (const auto& [command, script, padding] :
       std::vector<std::array<std::string, 3>>{{"sh large", "large", large},
                                               {R"(sh "my marks")", "my marks", ""},
                                               {"sh marks; true", "marks", ""},
                                               {"sh outer.sh", "inner.sh", ""}}) {
    write_evolve_experiment(
        env, fmt::format("generations = 0\nstart = 'Sort.'\nmetric = 'command'\ncommand = '{}'", command),
        "budget_usd = 1", 2);
    env.folder.write("outer.sh", ". ./inner.sh\n");
    for (const auto score : {0.25, 0.75}) {
      env.folder.write(script, fmt::format("{}echo {}\n", padding, score));
      ASSERT_THAT(env.run(), exits(0));
      EXPECT_EQ(env.read_lines("out/results.jsonl").at(0).at("scores").at("command"), score) << command;
    }
  }
}

TEST(evolve, a_teachers_remarks_are_no_part_of_its_prompt) {
  for (const auto* wordy_reply :
       {"Sure! Here are the improved instructions:\n\n<instructions>\nSort well.\n</instructions>\n\nThese "
        "fix it.",
        "Here is a better prompt:\n\n\"Sort well.\"\n\nLet me know if you want another."}) {
    lab env;
    env.provider.set_script([&](const received_call& call) {
      const auto turns = call.request.turns();
      if (contains(turns.front(), "You improve instructions")) {
        send_text(call, turns.size() == 1 ? wordy_reply : "Sort well.");
      } else {
        send_text(call, "I cannot tell.");
      }
    });
    write_evolve_experiment(env, "generations = 1\nstart = 'Sort.'", "budget_usd = 1", 12);
    env.run();
    EXPECT_THAT(env.read("out/generations.jsonl"), HasSubstr(R"("Sort well.")"));
    EXPECT_THAT(env.read("out/generations.jsonl"), Not(HasSubstr("Here ")));
  }
}

TEST(evolve, a_paused_run_does_not_go_on_with_another_script) {
  lab env;
  env.provider.set_script(evolve_models);
  write_evolve_experiment(env, "generations = 0\nstart = 'Sort.'\nmetric = 'command'\ncommand = 'sh marks'",
                          "budget_usd = 1", 6);
  env.folder.write("marks", "echo 0.25\n");
  const auto paused = text_at(env.run({"--set", "max_calls=3"}).document(), "id");
  env.folder.write("plot.py", "print(1)\n");
  EXPECT_THAT(env.command({"resume", paused, "--max-calls", "4"}).err, Not(HasSubstr("has changed")));
  env.folder.write("marks", "echo 0.75\n");
  EXPECT_THAT(env.command({"resume", paused, "--max-calls", "9"}).err,
              HasSubstr("scoring command has changed"));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("conditions").at(0).at("scores").at("command").at("mean"), 0.75);
  EXPECT_EQ(env.provider.calls(), 6);
}

TEST(evolve, a_sweep_has_the_embeddings_that_only_a_later_point_needs) {
  lab env;
  env.provider.set_script(evolve_models);
  write_evolve_experiment(env,
                          "generations = 6\nembedding_model = 'lab/model'\n[sweep]\n'evolve.algorithm' = "
                          "['memetic', 'promptbreeder']",
                          "budget_usd = 9", 12);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("experiment").at("evolve").at("embedding_model"), "lab/model");
}

}  // namespace
}  // namespace understudy::testing
