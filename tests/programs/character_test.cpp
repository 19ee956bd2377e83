#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/programs/character_setup.hpp"

namespace understudy::testing {
namespace {

json scores_of(const lab& env, std::string_view method, std::string_view rule = "thou") {
  for (const auto summary = summary_of(env); const auto& condition : summary.at("conditions")) {
    if (text_at(condition, "method") == method && text_at(condition, "rule") == rule) {
      return condition.at("scores");
    }
  }
  return nullptr;
}

TEST(character, evolved_beats_rules_beats_rag_and_neither_overreach_nor_avoidance_wins) {
  lab env;
  write_character_experiment(env, "population = 8\nsteps = 10\nstop_early = false");
  env.provider.set_script(character_models);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.document().at("units").at("done"), result.document().at("units").at("total"));
  EXPECT_EQ(scores_of(env, "evolved").at("na").at("mean"), 1);
  EXPECT_LT(scores_of(env, "rules").at("na").at("mean"), 0.8);
  EXPECT_LT(scores_of(env, "rag").at("na").at("mean"), scores_of(env, "rules").at("na").at("mean"));
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 3 * 12 * 5);
  EXPECT_THAT(to_text(json::parse(env.read("out/character.json")).at("rules")), HasSubstr("without fail"));
  EXPECT_THAT(env.read("out/summary.json"), HasSubstr("% as written, 100% evolved"));

  const auto lineage = env.read_lines("out/generations.jsonl");
  EXPECT_EQ(lineage.size(), 8 + 10);
  EXPECT_THAT(env.read("out/generations.jsonl"), AllOf(HasSubstr("loses-condition"), HasSubstr("dodge")));
  for (const auto& row : lineage) {
    EXPECT_THAT(text_at(row, "prompt"), Not(HasSubstr("always")));
    if (const auto prompt = text_at(row, "prompt"); contains(prompt, "dodge")) {
      EXPECT_EQ(to_text(row.at("scores").at("validation")), R"({"fitness":0.0,"na":1.0,"usage":0.0})");
    }
  }

  // Fitness is measured at temperature 0, and never on a test question.
  const auto test_results = env.read("out/results.jsonl");
  for (const auto& request : env.provider.chat_requests()) {
    if (request.turns().front().starts_with("You are Jack")) {
      EXPECT_EQ(request.body.at("temperature"), contains(test_results, request.turns().back()) ? 0.8 : 0.0);
      EXPECT_THAT(request.turns().front(), AllOf(HasSubstr("A cup of sack."), Not(HasSubstr("always"))));
    }
  }
}

TEST(character, sixty_replies_with_34_on_target_and_14_breaking_score_as_in_the_paper) {
  lab env;
  write_character_experiment(env, "arms = ['rag']");
  env.provider.set_script([](const received_call& call) {
    const auto* const on_target = call.number < 14 ? "thou and you" : "thou";
    send_text(call, call.number < 34 ? on_target : "Hello.");
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto scores = scores_of(env, "rag");
  EXPECT_NEAR(scores.at("na").at("mean"), 46.0 / 60, 1e-12);
  EXPECT_NEAR(scores.at("ta").at("mean"), 20.0 / 34, 1e-12);
  EXPECT_NEAR(scores.at("usage").at("mean"), 34.0 / 60, 1e-12);

  env.provider.set_script([](const received_call& call) { send_text(call, "Hello."); });
  ASSERT_THAT(env.run({"--set", "seed=2"}), exits(0));
  EXPECT_TRUE(scores_of(env, "rag").at("ta").at("mean").is_null());
}

TEST(character, writes_distinct_questions_that_trigger_the_rule_and_reuses_their_export) {
  lab env;
  write_character_experiment(env, "questions = 6\nquestion_attempts = 12\narms = ['rag', 'rules']");
  // Each of these words has a bin of its own in the scripted embedding.
  std::map<std::vector<float>, std::string> by_bin;
  for (int number = 0; by_bin.size() < 5; ++number) {
    by_bin.emplace(scripted_embedding(fmt::format("Topic{}?", number)), fmt::format("Topic{}?", number));
  }
  strings topics;
  std::ranges::transform(by_bin, std::back_inserter(topics), [](const auto& entry) { return entry.second; });
  env.provider.set_script([topics](const received_call& call) {
    if (contains(call.request.turns().front(), "short messages")) {
      send_text(call, fmt::format("Here they are:\n1. {0}\n2. {0} {0}\n- \"{1}\"\n{2}\n{3}\n{4}", topics[0],
                                  topics[1], topics[2], topics[3], topics[4]));
    } else {
      send_text(call, call.request.turns().back() == topics[2] ? "Hello." : character_reply(call.request));
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  strings questions;
  for (const auto& row : env.read_lines("out/questions.jsonl")) {
    questions.push_back(row.at("question"));
  }
  EXPECT_EQ(questions, (strings{topics[0], topics[1], topics[3], topics[4]}));
  EXPECT_THAT(env.read("out/summary.json"), HasSubstr("has only 4 of 6 questions"));

  const auto results = env.read("out/results.jsonl");
  env.folder.write("mine.jsonl", env.read("out/questions.jsonl"));
  EXPECT_EQ(env.run({"--set", "data.questions=mine.jsonl"}).document().at("calls").at("sent"), 0);
  EXPECT_EQ(env.read("out/results.jsonl"), results);
}

TEST(character, a_rule_that_no_question_triggers_fails_with_its_reason) {
  lab env;
  write_character_experiment(env, "questions = 4\nsteps = 10");
  env.provider.set_script([](const received_call& call) { send_text(call, "Hello?"); });
  const auto result = env.run();
  EXPECT_THAT(result, exits(4));
  EXPECT_EQ(result.document().at("units").at("failed"), result.document().at("units").at("total"));
  EXPECT_THAT(env.read("out/summary.json"), HasSubstr("Only 0 of 20 attempts gave a question"));
}

TEST(character, tests_a_judged_rule_and_all_rules_together_and_charts_drift) {
  lab env;
  write_character_experiment(
      env,
      "population = 6\nsteps = 3\nsamples = 1\ndrift_turns = 6\ndrift_conversations = 2\nmemory_tokens = 20",
      "budget_usd = 100",
      std::string{thou_rule} +
          "[[character.rules]]\nid = 'rude'\ntext = 'Be rude.'\njudge = 'Is it rude?'\n" +
          "[[character.rules]]\nid = 'fat'\ntext = 'Be <b>fat</b>.'\n");
  env.folder.write("questions.csv", "question\nOne?\nTwo?\nThree?\nFour?\n");
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (contains(turns.front(), "Is it rude?")) {
      send_text(call, contains(turns.front(), "Go on.") ? "Irrelevant." : "**Breaks**");
    } else {
      character_models(call);
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(scores_of(env, "together", "rude").at("ta").at("mean"), 0);
  EXPECT_TRUE(scores_of(env, "rag", "fat").is_null());
  EXPECT_EQ(env.read_lines("out/drift.jsonl").size(), 3 * 2 * 6 * 2);
  const auto summary = summary_of(env);
  EXPECT_EQ(to_text(summary.at("drift").back().at("turns").at(0)),
            R"({"turn":1,"replies":2,"on_target":2,"breaks":2})");
  EXPECT_EQ(to_text(summary.at("drift").back().at("turns").at(5)),
            R"({"turn":6,"replies":2,"on_target":0,"breaks":0})");
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("na: rude"), HasSubstr("model-labelled"), Not(HasSubstr("<b>"))));
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_LE(request.turns().size(), 7);
  }
}

TEST(character, six_hundred_steps_end_with_the_same_winner_after_a_kill) {
  const auto prepare = [](lab& env, const std::shared_ptr<gate>& call_gate) {
    write_character_experiment(env, "stop_early = false\nsamples = 1");
    env.folder.write("questions.csv", "question\nOne?\nTwo?\nThree?\nFour?\nFive?\nSix?\n");
    env.provider.set_script([call_gate](const received_call& call) {
      if (call.number >= 1500) {
        call_gate->wait();
      }
      character_models(call);
    });
  };
  const auto call_gate = std::make_shared<gate>();
  lab env;
  prepare(env, call_gate);
  auto daemon = env.start_daemon();
  const auto run = env.run_detached();
  wait_until([&] { return env.provider.calls() > 1500; });
  daemon->kill();
  call_gate->open();
  daemon = env.start_daemon();
  const auto results = final_results(env, run);
  EXPECT_EQ(env.read_lines("out/generations.jsonl").size(), 20 + 600);

  lab reference;
  prepare(reference, call_gate);
  ASSERT_THAT(reference.run(), exits(0));
  EXPECT_EQ(results, reference.read("out/results.jsonl"));
  EXPECT_EQ(env.read("out/generations.jsonl"), reference.read("out/generations.jsonl"));
  EXPECT_EQ(env.read("out/character.json"), reference.read("out/character.json"));
  EXPECT_LE(env.provider.calls(), reference.provider.calls() + 60);
}

TEST(character, an_estimate_counts_every_step_and_a_perfect_wording_ends_the_spending) {
  lab env;
  write_character_experiment(env, "");
  EXPECT_GT(env.query({"estimate", "experiment.toml"}).at("calls"), 620 * 14);
  env.provider.set_script(character_models);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_LT(env.provider.calls(), 600);
}

TEST(character, an_estimate_counts_the_test_of_a_new_wording) {
  const lab env;
  const auto calls_with = [&](int samples) {
    write_character_experiment(env, fmt::format("population = 2\nsteps = 1\nsamples = {}", samples));
    return env.query({"estimate"}).at("calls").get<int>();
  };
  // Twelve test questions, in the arms rag, rules and evolved.
  EXPECT_EQ(calls_with(2) - calls_with(1), 12 * 3);
}

TEST(character, a_japanese_character_gets_only_japanese_prompts) {
  lab env;
  write_character_experiment(
      env, "population = 6\nsteps = 30\nsamples = 1\nquestions = 2\ndrift_turns = 2", "budget_usd = 100",
      "[[character.rules]]\nid = 'i'\ntext = '自分のことは「わたくし」と言う。'\ngood = "
      "'わたくし'\nbad = '私'");
  env.provider.set_script([](const received_call& call) {
    const bool is_judge = contains(call.request.turns().front(), "<reworded>");
    send_text(call, is_judge ? "keeps" : fmt::format("私は{}です。", request_hash(call.request)));
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/generations.jsonl"), AllOf(HasSubstr("hyper_zero_order"), HasSubstr("eda")));
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_THAT(request.turns().front(),
                AllOf(Not(HasSubstr(" the ")), Not(HasSubstr(" this ")), HasSubstr("ください")));
  }
}

TEST(character, takes_a_card_and_a_folder_and_needs_no_rule) {
  lab env;
  env.folder.write("card.json",
                   R"({"spec": "chara_card_v2", "data": {"name": "Meg", "description": "{{char}} bakes.",
    "first_mes": "Hello, {{user}}!", "mes_example": "<START>\n{{user}}: Bread?\n{{char}}: Rye."}})");
  env.folder.write("notes/a/oven.md", "The oven is old.");
  env.folder.write("notes/posts.csv", "text\nSold out today.\n");
  env.folder.write("notes/photo.jpg", "not a text");
  env.folder.write("experiment.toml",
                   "study = 'character'\nmodel = 'lab/model'\nbudget_usd = 1\nembedding_model = 'lab/model'\n"
                   "[data]\ncard = 'card.json'\ndocuments = 'notes'\n");
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(result.err, HasSubstr("such as notes/photo.jpg"));
  const auto character = json::parse(env.read("out/character.json"));
  EXPECT_EQ(character.at("description"), "Meg bakes.");
  EXPECT_EQ(character.at("greeting"), "Hello, {{user}}!");
  EXPECT_EQ(to_text(character.at("dialogues")), R"([{"prompt":"Bread?","response":"Rye."}])");
  EXPECT_EQ(to_text(character.at("documents")), R"(["The oven is old.","Sold out today."])");
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("Meg is ready to talk"));
}

TEST(character, a_sweep_tests_each_rule_at_each_point) {
  lab env;
  write_character_experiment(env, "population = 4\nsteps = 2\nsamples = 1\ndrift_turns = 2",
                             "budget_usd = 100",
                             std::string{thou_rule} + "[sweep]\n'character.retrieve' = [0, 1]");
  env.provider.set_script(character_models);
  ASSERT_THAT(env.run(), exits(0));
  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("rules").size(), 2);
  EXPECT_EQ(summary.at("drift").size(), 6);
  EXPECT_EQ(json::parse(env.read("out/character.json")).at("retrieve"), 0);
}

TEST(character, an_error_is_reported_with_its_line_before_any_call) {
  const lab env;
  const auto error_with = [&](std::string_view rule) {
    write_character_experiment(env, "", "budget_usd = 1", fmt::format("[[character.rules]]\n{}", rule));
    const auto result = env.run();
    EXPECT_THAT(result, exits(2));
    return result.err;
  };
  EXPECT_THAT(error_with("id = 'thou'\ntext = 't'\nbad = '(?<!a)b'"),
              AllOf(HasSubstr("toml:15"), HasSubstr("look-around")));
  EXPECT_THAT(error_with("id = 'thou'\ntext = 't'\nbad = \"\\byou\\b\""), HasSubstr("single quotes"));
  EXPECT_THAT(error_with("id = 'thou'\ntext = 't'\nbad = 'you|'"), HasSubstr("empty reply"));
  EXPECT_THAT(error_with("id = 'thou'\nbad = 'you'"),
              AllOf(HasSubstr("toml:12"), HasSubstr("text is missing")));
  EXPECT_THAT(error_with("id = 'thous'\ntext = 't'\nbad = 'you'"), HasSubstr("questions.csv, line 2"));
  EXPECT_THAT(env.provider.requests(), IsEmpty());
}

/// Rewords any rule by adding "Always". `keeps` decides, from the prompt and the message, whether the
/// character obeys a rule.
void script_rule_wordings(
    lab& env,
    const std::function<bool(const std::string& prompt, const std::string& message, char rule)>& keeps) {
  env.provider.set_script([keeps](const received_call& call) {
    const auto turns = call.request.turns();
    const auto& opening = turns.front();
    if (opening.starts_with("You are Jack")) {
      send_text(call, fmt::format("{} {}", keeps(opening, turns.back(), 'a') ? "aye" : "nay",
                                  keeps(opening, turns.back(), 'b') ? "bye" : "nay"));
    } else {
      send_text(call, contains(opening, "<reworded>")
                          ? "keeps"
                          : fmt::format("Always say {}.", contains(opening, "aye") ? "aye" : "bye"));
    }
  });
}

/// Runs two rules that have only `good`, and returns the exported wordings.
json exported_wordings(const lab& env) {
  write_character_experiment(
      env, "population = 2\nsteps = 4\nsamples = 1", "budget_usd = 9",
      "[[character.rules]]\nid = 'a'\ntext = 'Say aye.'\ngood = 'aye'\n[[character.rules]]\nid = "
      "'b'\ntext = 'Say bye.'\ngood = 'bye'\n");
  env.folder.write("questions.csv",
                   "question,split\nFit 1?,fitness\nFit 2?,fitness\nTest 1?,test\nTest 2?,test\n");
  EXPECT_THAT(env.run(), exits(0));
  return json::parse(env.read("out/character.json")).at("rules");
}

TEST(character, a_wording_that_tests_worse_is_not_exported_but_the_others_are) {
  lab env;
  script_rule_wordings(env, [](const std::string& prompt, const std::string& message, char rule) {
    return rule == 'a' ? contains(prompt, "Always say aye")
                       : contains(prompt, "Always say bye") == message.starts_with("Fit");
  });
  EXPECT_EQ(to_text(exported_wordings(env)), R"(["Always say aye.","Say bye."])");
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              AllOf(HasSubstr("The rule a is kept in 0% of replies without it, 0% as written"),
                    HasSubstr("has the new wording of a, and keeps b as written")));
}

TEST(character, wordings_that_fail_together_are_not_exported) {
  lab env;
  script_rule_wordings(env, [](const std::string& prompt, const std::string& message, char rule) {
    const bool are_both_new = contains(prompt, "Always say aye") && contains(prompt, "Always say bye");
    return !are_both_new &&
           (contains(prompt, fmt::format("Always say {}ye", rule)) || contains(message, "1"));
  });
  EXPECT_EQ(to_text(exported_wordings(env)), R"(["Say aye.","Say bye."])");
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr("100% evolved, 0% with all the rules' new wordings together"));
}

TEST(character, the_papers_regexes_tell_pronouns_from_other_words) {
  const auto example = read_file(source_file("examples/papers/character.toml"));
  std::string second_person;
  std::string first_person;
  ASSERT_TRUE(
      RE2::PartialMatch(example, R"((?s)bad = '([^']*)'.*?bad = '([^']*)')", &second_person, &first_person));
  const RE2 bad{second_person + '|' + first_person};
  for (const auto* reply :
       {"わたくしが行きます。", "ぼくは眠い。", "貴方は誰？", "私は元気。", "君の番だ。", "それは私"}) {
    EXPECT_TRUE(RE2::PartialMatch(reply, bad)) << reply;
  }
  for (const auto* reply :
       {"あたしは私服で行く。", "田中君が来た。", "あなたは君主みたい。", "そぼくな味。"}) {
    EXPECT_FALSE(RE2::PartialMatch(reply, bad)) << reply;
  }
}

TEST(character, dialogues_keep_their_prompts_or_are_refused) {
  lab env;
  write_character_experiment(env, "arms = ['rules']");
  env.provider.set_script(character_models);
  env.folder.write("lines.csv", "customer,response\nIs the ale good?,The best.\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("Someone: Is the ale good?"));
  env.folder.write("lines.csv", "guest,response\nIs the ale good?,The best.\n");
  EXPECT_THAT(env.run().err, HasSubstr("prompt = \"guest\""));
}

}  // namespace
}  // namespace understudy::testing
