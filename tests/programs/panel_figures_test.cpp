#include "tests/programs/panel_setup.hpp"

// Checks a panel's statistics against known values.
namespace understudy::testing {
namespace {

constexpr std::string_view why_question = "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'\n";

TEST(panel_figures, those_who_answer_are_weighted_to_the_quotas_and_the_rest_are_counted) {
  lab env;
  write_panel_experiment(env, 1,
                         "[panel]\nsegments = []\nquotas.age = { old = 0.5, young = 0.5 }\n" +
                             std::string{why_question} + std::string{intent_question});
  std::string people = "id,age,seat\n";
  for (int number = 0; number < 80; ++number) {
    people += fmt::format("u{},{},{}\n", number, number < 40 ? "old" : "young", number % 8);
  }
  env.folder.write("people.csv", people);
  env.provider.set_script([](const received_call& call) {
    const auto conversation = join(call.request.turns(), "\n");
    const bool is_old = contains(conversation, "age: old");
    if (!contains(conversation, "Would you buy")) {
      send_text(call, "Because.");
    } else if (is_old && !contains(conversation, "seat: 0")) {
      send_text(call, "I'd rather not answer that.");
    } else {
      send_text(call, is_old ? "5" : "1");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(question_summary(env, "why").at("results").at(0).at("n"), 80);
  const auto intent = question_summary(env, "intent");
  EXPECT_EQ(intent.at("results").at(0).at("n"), 45);
  EXPECT_NEAR(intent.at("results").at(0).at("mean"), 3, 1e-9);
  EXPECT_EQ(entry_with(intent.at("dispositions").at(0).at("groups"), {{"group", "old"}, {"asked", 40}})
                .at("answered"),
            5);
  EXPECT_EQ(env.read_lines("out/missing.jsonl").size(), 70);
  EXPECT_THAT(env.read("out/respondents.csv"),
              HasSubstr("intent,intent.weight\r\nu0,flask,1.0,old,0,Because.,5,4.5\r\n"));
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("lacks 70 answers: 70 refused"), HasSubstr("Who answered")));
}

TEST(panel_figures, refusals_and_cut_off_words_are_asked_for_again_and_never_quoted) {
  lab env;
  write_panel_experiment(env, 8, std::string{intent_question} + std::string{why_question});
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (turns.size() == 2) {
      send_text(call, "3");
    } else if (contains(turns.front(), "age: old")) {
      send_text(call, "As a language model, I do not shop.");
    } else if (contains(turns.front(), "York") || !contains(turns.back(), "shorter")) {
      send_text(call, "Well, to begin at the beginning", ending::cut_off);
    } else {
      send_text(call, "Too dear.");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto why = question_summary(env, "why");
  EXPECT_EQ(to_text(why.at("missing")), R"({"cut_off":4,"refused":4})");
  EXPECT_EQ(why.at("results").at(0).at("n"), 4);
  EXPECT_THAT(env.read("out/report.html"), AllOf(HasSubstr("Too dear."), HasSubstr("4 cut off at max_tokens"),
                                                 Not(HasSubstr("to begin at")), Not(HasSubstr("not shop"))));
}

TEST(panel_figures, a_question_that_few_answer_gets_no_mean) {
  lab env;
  write_panel_experiment(env, 24, std::string{why_question} + std::string{intent_question});
  env.provider.set_script([](const received_call& call) {
    const auto person = call.request.turns().front();
    send_text(call, contains(person, "old") && contains(person, "York") ? "5" : "Hard to tell.");
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_TRUE(question_summary(env, "intent").at("results").at(0).at("mean").is_null());
  EXPECT_THAT(to_text(summary_of(env).at("warnings")),
              HasSubstr("Only 2 of 24 answered “Would you buy it?” about flask"));
}

TEST(panel_figures, a_perfect_panel_validates_as_perfect_whatever_its_weights) {
  lab env;
  write_panel_experiment(env, 40, "[panel]\nweights = 'weight'\n" + std::string{intent_question},
                         "human_answers = 'real.csv'");
  std::string real = "user,concept,question,answer\n";
  for (int number = 0; number < 40; ++number) {
    real += fmt::format("u{0},flask,intent,{1}\nu{0},cup,intent,{2}\n", number, number % 4 == 0 ? 5 : 2,
                        number % 4 == 0 ? 2 : 5);
  }
  env.folder.write("real.csv", real);
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  const auto validation = summary_of(env).at("validation").at(0);
  EXPECT_NEAR(validation.at("ks_similarity"), 1, 1e-12);
  EXPECT_EQ(validation.at("rating_error").at("n"), 40);
  // A quarter of the weight is at 2 and the rest at 5, or the other way round.
  EXPECT_NEAR(entry_with(summary_of(env).at("validation"), {{"method", "uniform"}}).at("ks_similarity"), 0.55,
              0.005);
  EXPECT_THAT(text_at(summary_of(env), "finding"), Not(HasSubstr("similarity")));
}

TEST(panel_figures, the_leader_of_many_concepts_is_tested_against_the_runner_up) {
  lab env;
  write_panel_experiment(env, 24, std::string{intent_question});
  std::string concepts = "id,text\n";
  for (int number = 0; number < 12; ++number) {
    concepts += fmt::format("c{0},Model {0}.\n", number);
  }
  env.folder.write("concepts.csv", concepts);
  env.provider.set_script([](const received_call& call) {
    const auto prompt = call.request.turns().back();
    send_text(call, std::to_string(1 + (contains(prompt, "Model 7.") ? 4 : 0) +
                                   (contains(prompt, "Model 9.") ? 2 : 0)));
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr("for c9. Among 24 simulated respondents, that gap is significant"));
}

TEST(panel_figures, a_best_first_scale_is_reversed_and_labelled) {
  lab env;
  write_panel_experiment(
      env, 8, std::string{intent_question} + "options = ['Surely', 'Maybe', 'Never']\nbest = 'first'");
  env.provider.set_script([](const received_call& call) {
    send_text(call, contains(call.request.turns().back(), "steel") ? "Surely" : "Never");
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("with a mean of 3.00 against 1.00 for cup"), HasSubstr(">3 Surely</span>")));
}

TEST(panel_figures, real_answers_to_a_best_first_scale_are_never_reversed) {
  lab env;
  env.folder.write("real.csv", "user,concept,question,answer\nu0,flask,intent,1\nu1,flask,intent,1\n");
  env.provider.set_script([](const received_call& call) { send_text(call, R"({"answer": "3"})"); });
  const auto run_with = [&](std::string_view options) {
    write_panel_experiment(env, 2, fmt::format("{}options = {}\nbest = 'first'", intent_question, options),
                           "human_answers = 'real.csv'");
    return env.run();
  };
  EXPECT_THAT(run_with("['Surely', 'Maybe', 'Never']").err, HasSubstr("could count from either end"));
  ASSERT_THAT(run_with("['1 - Surely', '2', '3 - Never']"), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("3. 3 - Surely"));
  EXPECT_EQ(entry_with(summary_of(env).at("validation"), {{"method", "persona"}}).at("ks_similarity"), 1);
}

TEST(panel_figures, a_larger_sample_from_quotas_pays_only_for_its_new_people) {
  lab env;
  write_panel_experiment(env, 1, "");
  env.folder.write(
      "experiment.toml",
      "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 9\ndata.concepts = 'concepts.csv'\n[panel.quotas]\n"
      "age = { old = 0.2, young = 0.8 }\ntown = { York = 0.5, Bath = 0.5 }\n" +
          std::string{intent_question});
  use_panel_model(env);
  ASSERT_THAT(env.run({"--set", "panel.size=100"}), exits(0));
  ASSERT_THAT(env.run({"--set", "panel.size=120"}), exits(0));
  EXPECT_EQ(env.provider.calls(), 2 * 120);
}

TEST(panel_rating, anchors_that_pass_the_check_rate_by_similarity_with_no_second_call) {
  lab env;
  write_panel_experiment(
      env, 8,
      "[panel]\nembedding_model = 'lab/model'\n" + std::string{intent_question} +
          "anchors = [['Not for me.', 'It is just my thing.'], ['Not for me. Not', 'just my thing.']]");
  env.provider.set_script([](const received_call& call) {
    send_text(call, contains(call.request.turns().front(), "young") ? "It is just my thing." : "Not for me.");
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 16);
  EXPECT_EQ(question_summary(env, "intent").at("rated_by"), "similarity");
  EXPECT_EQ(question_summary(env, "intent").at("results").at(0).at("mean"), 1.75);
}

/// Everybody rejects the flask and wants the cup, in words that match no anchor. The model rates those words
/// correctly.
void expect_extremes_distinguished(lab& env, const std::string& panel, const std::string& language) {
  const auto [refusal, enthusiasm] =
      language == "ja" ? std::pair{"こんな物には一銭も払いません。", "発売日に必ず手に入れます。"}
                       : std::pair{"Not a chance, I have no need of it.", "I must have one at once."};
  write_panel_experiment(env, 8,
                         "[panel]\n" + panel + std::string{intent_question} + "anchors = 'purchase-intent'");
  env.provider.set_script([refusal, enthusiasm](const received_call& call) {
    const auto last = call.request.turns().back();
    if (contains(last, "<answer>")) {
      send_text(call, contains(last, refusal) ? "1" : "5");
    } else {
      send_text(call, contains(last, "steel") ? refusal : enthusiasm);
    }
  });
  ASSERT_THAT(env.run({"--set", "language=" + language}), exits(0));
  const auto results = question_summary(env, "intent").at("results");
  EXPECT_LT(results.at(0).at("top_two_box").at("share"), 0.1) << language;
  EXPECT_GT(results.at(1).at("top_two_box").at("share"), 0.8) << language;
}

TEST(panel_rating, where_similarity_fails_the_check_the_model_rates_its_own_words) {
  lab env;
  expect_extremes_distinguished(env, "embedding_model = 'lab/model'\n", "en");
  EXPECT_EQ(question_summary(env, "intent").at("rated_by"), "model");
}

TEST(panel_rating, a_small_model_that_misrates_plain_statements_is_asked_for_the_point) {
  lab env;
  env.configure({},
                fmt::format("[providers.ollama]\nbase_url = '{}'\napi_key_env = 'LAB_KEY'\nca_file = '{}'\n",
                            env.provider.base_url(), env.certificate.ca_file.string()));
  write_panel_experiment(env, 4,
                         "[panel]\nembedding_model = 'lab/model'\n" + std::string{intent_question} +
                             "anchors = 'purchase-intent'");
  env.provider.set_script([](const received_call& call) {
    const auto last = call.request.turns().back();
    if (contains(last, "<answer>")) {
      send_text(call, "2");
    } else {
      send_text(call, contains(last, "JSON") ? "5" : "I must have one.");
    }
  });
  ASSERT_THAT(env.run({"--set", "model=ollama/tiny"}), exits(0));
  EXPECT_EQ(question_summary(env, "intent").at("rated_by"), "respondent");
  EXPECT_EQ(question_summary(env, "intent").at("results").at(0).at("mean"), 5);
}

TEST(real_model, refusal_and_enthusiasm_are_told_apart_with_the_usual_embedding_models) {
  for (const auto* language : {"en", "ja"}) {
    lab env;
    env.inherits_environment = true;
    expect_extremes_distinguished(env, "", language);
  }
}

}  // namespace
}  // namespace understudy::testing
