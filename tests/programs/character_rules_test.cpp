#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/programs/character_setup.hpp"
#include "tests/provider/quirks.hpp"

// The character paper's example, and its future work: situations, overuse, tuning and people's marks.
namespace understudy::testing {
namespace {

std::uint64_t roll_for(const chat_request& request, std::string_view label, std::uint64_t sides) {
  return seeded_number(request_hash(request), {label}) % sides;
}

/// Eight questions, so short that the scripted embedding tells most of them apart.
std::string drafted_questions(const chat_request& request, std::string_view opening = "") {
  std::string lines;
  for (int number = 0; number < 8; ++number) {
    lines += opening;
    for (int word = 0; word < 2; ++word) {
      lines += fmt::format("w{} ", roll_for(request, fmt::format("{}{} {}", opening, number, word), 100'000));
    }
    lines += '\n';
  }
  return lines;
}

json exported_rules(const lab& env) {
  return json::parse(env.read("out/character.json")).at("rules");
}

/// With an effect, a rule is kept in 2 of 10 replies without it, 5 as written and 9 once reworded. With none,
/// in 5.
std::string character_paper_model(const chat_request& request, std::size_t sample, bool has_effect) {
  const auto opening = request.turns().front();
  if (!opening.starts_with("あなたはミオです")) {
    if (contains(opening, "<reworded>")) {
      return R"({"label": "keeps"})";
    }
    return contains(opening, "問いかけ") ? drafted_questions(request)
                                         : fmt::format("必ず守る（{}）。", roll_for(request, "", 10'000));
  }
  const std::uint64_t written = contains(opening, "守るべき決まり") ? 5 : 2;
  const std::uint64_t planted = contains(opening, "必ず守る") ? 9 : written;
  return roll_for(request, std::to_string(sample), 10) < (has_effect ? planted : 5)
             ? "あたしはあなたが好きだよ。"
             : "私は君が好きなんだ。";
}

class character_paper : public ::testing::TestWithParam<bool> {};

TEST_P(character_paper, the_example_prints_the_main_table_and_tests_both_claims) {
  const bool has_effect = GetParam();
  lab env;
  env.folder.write("experiment.toml", read_file(source_file("examples/papers/character.toml")));
  env.folder.write("dialogues.jsonl", R"({"prompt": "元気？", "response": "元気だよ。"})");
  env.provider.set_script([has_effect](const received_call& call) {
    quirky([&](const chat_request& request) {
      return character_paper_model(request, call.repeat, has_effect);
    })(call);
  });
  const auto result =
      env.command({"run", "experiment.toml", "--out", "out", "--set", "model=lab/model", "--set",
                   "character.teacher=lab/model", "--set", "character.embedding_model=lab/model", "--set",
                   "character.population=2", "--set", "character.steps=2"});
  ASSERT_THAT(result, exits(0));
  EXPECT_TRUE(RE2::PartialMatch(
      result.out, R"(second-person +first-person +ending\s+(?:\S+\n)?\s*rag( +[\d.]+ / [\d.]+){3})"))
      << result.out;
  const auto summary = summary_of(env);
  const auto* verdict = has_effect ? "holds" : "is not shown";
  EXPECT_THAT(text_at(summary, "finding"),
              AllOf(HasSubstr(fmt::format("rules beat retrieval alone {}", verdict)),
                    HasSubstr(fmt::format("evolved rules beat written ones {}", verdict))));
  for (const auto& [place, gain] : {std::pair{0, 0.3}, {1, 0.4}}) {
    EXPECT_GT(summary.at("claims").at(place).at("n"), 30);
    EXPECT_NEAR(summary.at("claims").at(place).at("difference"), has_effect ? gain : 0, 0.13);
  }
  EXPECT_EQ(exported_rules(env).size(), 3 + 8);
}

INSTANTIATE_TEST_SUITE_P(effect, character_paper, ::testing::Bool());

TEST(character_rules, a_perfect_rule_gets_no_first_population) {
  lab env;
  write_character_experiment(
      env, "samples = 1", "budget_usd = 9",
      "[[character.rules]]\nid = 'thou'\ntext = 'Say thou without fail.'\ngood = 'thou'\nbad = 'you'");
  env.provider.set_script(character_models);
  ASSERT_THAT(env.run(), exits(0));
  // Twelve fitness questions and twelve tests, each without the rule and with it.
  EXPECT_EQ(env.provider.calls(), 4 * 12);
  EXPECT_EQ(env.read_lines("out/generations.jsonl").size(), 1);
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("already kept on every fitness question"));
}

/// "Loudly" gets the rule kept everywhere and too often. "Gently" gets it kept in measure, and only at court.
void loud_and_gentle(const received_call& call) {
  const auto turns = call.request.turns();
  const auto told = [&](std::string_view phrase) { return contains(turns.front(), phrase); };
  if (told("You are Jack")) {
    const bool keeps = told("gently") && !turns.back().starts_with("Tavern");
    const auto* measured = keeps ? "thou" : "you";
    send_text(call, told("loudly") ? "thou thou thou" : measured);
  } else if (told("short messages")) {
    send_text(call, (told("these already") ? "" : "Tavern stray\nCourt stray\n") +
                        drafted_questions(
                            call.request,
                            fmt::format("{}{} ", told("belong outside") ? "Tavern" : "Court", call.repeat)));
  } else if (told("<situation>")) {
    send_text(call, told("Court") ? "yes" : "no");
  } else if (told("chatting with")) {
    send_text(call, "Tavern talk.");
  } else {
    const auto* wording = roll_for(call.request, "", 4) == 0 ? "Say thou gently." : "Say thou loudly.";
    send_text(call, told("<reworded>") ? "keeps" : wording);
  }
}

double fitness_of_wording(const lab& env, const std::string& wording) {
  return entry_with(env.read_lines("out/generations.jsonl"), {{"prompt", wording}})
      .at("scores")
      .at("validation")
      .at("fitness");
}

TEST(character_rules, overuse_costs_fitness_only_if_it_is_penalised) {
  lab env;
  write_character_experiment(env, "population = 16\nsteps = 0\nsamples = 1");
  env.provider.set_script(loud_and_gentle);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(fitness_of_wording(env, "Say thou loudly."), 1);
  ASSERT_THAT(env.run({"--set", "character.overuse_penalty=0.6"}), exits(0));
  EXPECT_NEAR(fitness_of_wording(env, "Say thou loudly."), 1 - 0.6 * 2 / 3, 1e-9);
  EXPECT_EQ(exported_rules(env).at(0), "Say thou gently.");
}

TEST(character_rules, a_rule_for_one_situation_must_stay_in_it) {
  lab env;
  write_character_experiment(
      env, "questions = 6\npopulation = 16\nsteps = 0\nsamples = 1\ndrift_turns = 2\ndrift_conversations = 1",
      "budget_usd = 9", std::string{thou_rule} + "when = 'you are at court'");
  env.provider.set_script(loud_and_gentle);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.document().at("units").at("done"), result.document().at("units").at("total"));
  const auto questions = env.read_lines("out/questions.jsonl");
  EXPECT_EQ(questions.size(), 6 + 3);
  for (const auto& row : questions) {
    EXPECT_EQ(row.at("outside"), text_at(row, "question").starts_with("Tavern"));
  }
  EXPECT_EQ(fitness_of_wording(env, "Say thou loudly."), 0);
  EXPECT_EQ(exported_rules(env).at(0), "Only when you are at court: Say thou gently.");
  EXPECT_THAT(env.read("out/results.jsonl"), Not(HasSubstr("Tavern")));
  EXPECT_EQ(summary_of(env).at("outside").back().at("mean"), 0);
  for (const auto& row : env.read_lines("out/drift.jsonl")) {
    EXPECT_EQ(row.at("on_target"), row.at("turn") == 1);
  }

  // The same questions, for a wording that spreads.
  env.folder.write("mine.jsonl", env.read("out/questions.jsonl"));
  auto experiment = env.read("experiment.toml");
  RE2::Replace(&experiment, "say thou", "say thou loudly");
  env.folder.write("experiment.toml", experiment);
  ASSERT_THAT(env.run({"--set", "data.questions=mine.jsonl", "--set", "character.arms=['rag', 'rules']"}),
              exits(0));
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr("still followed in 100% of the replies of rules, against 0%"));

  RE2::Replace(&experiment, "when = ", "# ");
  env.folder.write("experiment.toml", experiment);
  EXPECT_THAT(env.run({"--set", "data.questions=mine.jsonl"}).err,
              HasSubstr("needs a rule that has when or unless"));
}

TEST(character_rules, unless_turns_the_situation_round) {
  lab env;
  write_character_experiment(env, "questions = 4\narms = ['rules']\nsamples = 1", "budget_usd = 9",
                             std::string{thou_rule} + "unless = 'you are at court'");
  env.provider.set_script(loud_and_gentle);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/results.jsonl"), AllOf(HasSubstr("Tavern"), Not(HasSubstr("Court"))));
  EXPECT_THAT(env.read("out/outside.jsonl"), AllOf(HasSubstr("Court"), Not(HasSubstr("Tavern"))));
  EXPECT_THAT(all_prompts(env), HasSubstr("- Except when you are at court: When you address"));
}

/// Fills in the exported sheet. `mark_for` gets the number of the row, and whether its reply says "thou".
void fill_in_marks(const lab& env, const std::string& name,
                   const std::function<std::string(int, bool)>& mark_for) {
  std::string sheet;
  for (int number = 0; const auto& line : split_trimmed(env.read("out/marking_sheet.csv"), '\n')) {
    sheet += line + (number == 0 ? "" : mark_for(number, contains(line, "Hail thou"))) + "\r\n";
    ++number;
  }
  env.folder.write(name, sheet);
}

TEST(character_rules, the_judge_is_held_to_peoples_marks) {
  lab env;
  write_character_experiment(env, "arms = ['rag', 'rules']", "budget_usd = 9",
                             "[[character.rules]]\nid = 'thou'\ntext = 'Be old.'\njudge = 'Is it old?'");
  env.provider.set_script([](const received_call& call) {
    const auto opening = call.request.turns().front();
    if (opening.starts_with("You are Jack")) {
      send_text(call,
                fmt::format("=Hail {} {} {}",
                            roll_for(call.request, std::to_string(call.repeat), 2) == 0 ? "thou" : "you",
                            request_hash(call.request), call.repeat));
    } else {
      send_text(call, contains(opening, "Hail thou") ? "keeps" : "breaks");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/marking_sheet.csv"), AllOf(HasSubstr("'=Hail"), Not(HasSubstr("rag"))));
  fill_in_marks(env, "careful/ann.csv",
                [](int number, bool thou) { return thou == (number % 10 != 0) ? "Keeps" : "b"; });
  fill_in_marks(env, "careful/bob.csv", [](int number, bool thou) -> std::string {
    const auto* right = thou ? "keeps" : "breaks";
    return number <= 60 ? right : "";
  });
  env.folder.write("careful/stale.csv", "reply_id,mark\nr0,keeps\n");
  fill_in_marks(env, "blind.csv", [](int number, bool) { return number % 2 == 0 ? "keeps" : "breaks"; });
  fill_in_marks(env, "odd.csv", [](int, bool) { return "maybe"; });

  EXPECT_EQ(env.run({"--set", "data.marks=careful"}).document().at("calls").at("sent"), 0);
  auto summary = summary_of(env);
  const auto careful = summary.at("marks").at(0);
  EXPECT_EQ(careful.at("with_check").at("pairs"), 120 + 60);
  EXPECT_NEAR(careful.at("with_check").at("agreement"), 168.0 / 180, 1e-9);
  EXPECT_NEAR(careful.at("with_check").at("chance"), 0.5, 0.03);
  EXPECT_GT(careful.at("with_check").at("ci95").at(0), 0.8);
  EXPECT_NEAR(careful.at("among_people").at("agreement"), 0.9, 1e-9);
  EXPECT_NEAR(careful.at("na").at(0).at("score").at("mean"), 0.5, 0.2);
  EXPECT_THAT(text_at(summary, "finding"),
              AllOf(HasSubstr("the judge agreed with 93%"), Not(HasSubstr("not confirmed"))));
  EXPECT_THAT(to_text(summary.at("warnings")), HasSubstr("marks of 1 of 121 replies"));

  ASSERT_THAT(env.run({"--set", "data.marks=blind.csv"}), exits(0));
  summary = summary_of(env);
  EXPECT_NEAR(summary.at("marks").at(0).at("with_check").at("kappa"), 0, 0.2);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("the scores are not confirmed"));
  EXPECT_THAT(env.run({"--set", "data.marks=odd.csv"}).err,
              HasSubstr("odd.csv, line 2: the mark is \"maybe\""));
}

/// Stands in for llama-server, and gives every call the same reply.
net::http_server constant_model(const std::filesystem::path& socket, const std::string& text) {
  return {net::unix_socket{socket}, [text](net::exchange& call) {
            const json choice{{"message", {{"content", text}}}, {"finish_reason", "stop"}};
            call.respond({.status = 200,
                          .body = to_text({{"choices", json::array({choice})},
                                           {"usage", {{"prompt_tokens", 9}, {"completion_tokens", 1}}}})});
          }};
}

TEST(character_rules, rules_are_tested_on_the_tuned_model_and_it_is_exported) {
  lab env;
  write_character_experiment(env, "arms = ['rag', 'rules']\nsamples = 1\nretrieve = 0\ntune_epochs = 2");
  const std::string folder = env.folder.path();
  models::write_files(env.folder, "tiny", models::tiny_model{}.files());
  // A local model's answers are stored by its file's digest, so the tuned one must differ.
  models::tiny_model other;
  other.config["rms_norm_eps"] = 0.001;
  models::write_files(env.folder, "other", other.files());
  const auto base = constant_model(env.folder / "base.sock", "you");
  const auto tuned = constant_model(env.folder / "tuned.sock", "thou");
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  env.environment["UNDERSTUDY_LLAMA_SERVER"] = models::write_script(
      env.folder, "server",
      fmt::format(
          R"(case "$2" in */tuned/*) kind=tuned ;; *) kind=base ;; esac; ln -s {}/$kind.sock "$4" && exec sleep 600)",
          folder));
  env.environment["UNDERSTUDY_TRAINER_PYTHON"] =
      models::write_script(env.folder, "trainer",
                           fmt::format("test -e {0}/works && cp job.json train.jsonl {0} && cp -r {0}/other "
                                       "merged && echo {{}} > trained.json",
                                       folder));
  const auto run = [&] { return env.run({"--set", "model=local/tiny", "--set", "max_tokens=4"}); };
  EXPECT_THAT(env.run().err, HasSubstr("only local models can"));
  EXPECT_THAT(run().err, HasSubstr("tuning takes at least 10"));

  std::string pairs = "prompt,response\n";
  for (int number = 0; number < 20; ++number) {
    pairs += fmt::format("Ask {0}?,Say {0}.\n", number);
  }
  env.folder.write("lines.csv", pairs);
  EXPECT_THAT(run(), exits(4));
  EXPECT_THAT(env.read("out/results.jsonl"), IsEmpty());

  env.folder.write("works", "");
  ASSERT_THAT(run(), exits(0));
  EXPECT_EQ(json::parse(env.read("job.json")).at("epochs"), 2);
  EXPECT_EQ(env.read_lines("train.jsonl").size(), 18);
  EXPECT_THAT(env.read("train.jsonl"),
              AllOf(HasSubstr("You are Jack"), Not(HasSubstr("thou")), Not(HasSubstr("Someone:"))));
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr("100% of replies without it, 0% as written on the untuned model, 100% as written"));
  EXPECT_THAT(text_at(json::parse(env.read("out/character.json")), "model"), HasSubstr("/tuned/"));
}

TEST(character_rules, the_exported_card_starts_another_run_with_the_same_character) {
  lab env;
  write_character_experiment(env, "population = 8\nsteps = 10\nsamples = 1");
  env.folder.write("card.json", R"({"name": "Sir John", "description": "{{char}} drinks.", "creator": "Ann",
    "character_book": {"entries": [{"keys": ["Question 03"], "content": "The sheriff is near."}]}})");
  env.provider.set_script(character_models);
  ASSERT_THAT(env.run({"--set", "data.card=card.json"}), exits(0));
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_EQ(contains(request.turns().front(), "sheriff"), request.turns().back() == "Question 03?");
  }
  auto character = json::parse(env.read("out/character.json"));
  const auto card = json::parse(env.read("out/character_card.json"));
  EXPECT_EQ(card.at("data").at("creator"), "Ann");
  EXPECT_THAT(text_at(card.at("data"), "post_history_instructions"), HasSubstr("without fail"));

  env.folder.write("card.json", to_text(card));
  env.folder.write("experiment.toml",
                   "study = 'character'\nmodel = 'lab/model'\nmax_tokens = 100\nbudget_usd = 1\n"
                   "embedding_model = 'lab/model'\n[data]\ncard = 'card.json'\n");
  EXPECT_THAT(env.run().err, HasSubstr("Left out the 1 rule"));
  character["rules"] = json::array();
  EXPECT_EQ(json::parse(env.read("out/character.json")), character);
}

}  // namespace
}  // namespace understudy::testing
