#include "tests/programs/high_street.hpp"

// A panel's figures against planted truths.
namespace understudy::testing {
namespace {

constexpr std::string_view why_question = "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'\n";

TEST(panel_figures, those_who_answer_are_weighted_to_the_quotas_and_the_rest_are_counted) {
  lab here;
  write_street(here, 1,
               "[panel]\nsegments = []\nquotas.age = { old = 0.5, young = 0.5 }\n" +
                   std::string{why_question} + std::string{intent_question});
  std::string people = "id,age,seat\n";
  for (int number = 0; number < 80; ++number) {
    people += fmt::format("u{},{},{}\n", number, number < 40 ? "old" : "young", number % 8);
  }
  here.folder.write("people.csv", people);
  here.provider.follow([](const received_call& call) {
    const auto all = join(call.asked.turns(), "\n");
    const bool is_old = contains(all, "age: old");
    if (!contains(all, "Would you buy")) {
      say(call, "Because.");
    } else if (is_old && !contains(all, "seat: 0")) {
      say(call, "I'd rather not answer that.");
    } else {
      say(call, is_old ? "5" : "1");
    }
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(findings_on(here, "why").at("results").at(0).at("n"), 80);
  const auto intent = findings_on(here, "intent");
  EXPECT_EQ(intent.at("results").at(0).at("n"), 45);
  EXPECT_NEAR(intent.at("results").at(0).at("mean"), 3, 1e-9);
  EXPECT_EQ(entry_with(intent.at("dispositions").at(0).at("groups"), {{"group", "old"}, {"asked", 40}})
                .at("answered"),
            5);
  EXPECT_EQ(here.read_lines("out/missing.jsonl").size(), 70);
  EXPECT_THAT(here.read("out/respondents.csv"),
              HasSubstr("intent,intent.weight\r\nu0,flask,1.0,old,0,Because.,5,4.5\r\n"));
  EXPECT_THAT(here.read("out/report.html"),
              AllOf(HasSubstr("lacks 70 answers: 70 refused"), HasSubstr("intent: who answered")));
}

TEST(panel_figures, refusals_and_cut_off_words_are_asked_for_again_and_never_quoted) {
  lab here;
  write_street(here, 8, std::string{intent_question} + std::string{why_question});
  here.provider.follow([](const received_call& call) {
    const auto turns = call.asked.turns();
    if (turns.size() == 2) {
      say(call, "3");
    } else if (contains(turns.front(), "age: old")) {
      say(call, "As a language model, I do not shop.");
    } else if (contains(turns.front(), "York") || !contains(turns.back(), "shorter")) {
      say(call, "Well, to begin at the beginning", ending::cut_off);
    } else {
      say(call, "Too dear.");
    }
  });
  ASSERT_THAT(here.run(), exits(0));
  const auto why = findings_on(here, "why");
  EXPECT_EQ(to_text(why.at("missing")), R"({"cut_off":4,"refused":4})");
  EXPECT_EQ(why.at("results").at(0).at("n"), 4);
  EXPECT_THAT(here.read("out/report.html"),
              AllOf(HasSubstr("Too dear."), HasSubstr("4 cut off at max_tokens"),
                    Not(HasSubstr("to begin at")), Not(HasSubstr("not shop"))));
}

TEST(panel_figures, a_question_that_hardly_anybody_answers_gets_none) {
  lab here;
  write_street(here, 24, std::string{why_question} + std::string{intent_question});
  here.provider.follow([](const received_call& call) {
    const auto person = call.asked.turns().front();
    say(call, contains(person, "old") && contains(person, "York") ? "5" : "Hard to tell.");
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_TRUE(findings_on(here, "intent").at("results").at(0).at("mean").is_null());
  EXPECT_THAT(to_text(summary_of(here).at("warnings")),
              HasSubstr("Only 2 of 24 answered intent about flask"));
}

TEST(panel_figures, a_perfect_panel_validates_as_perfect_whatever_its_weights) {
  lab here;
  write_street(here, 40, "[panel]\nweights = 'weight'\n" + std::string{intent_question},
               "human_answers = 'real.csv'");
  std::string real = "user,concept,question,answer\n";
  for (int number = 0; number < 40; ++number) {
    real += fmt::format("u{0},flask,intent,{1}\nu{0},cup,intent,{2}\n", number, number % 4 == 0 ? 5 : 2,
                        number % 4 == 0 ? 2 : 5);
  }
  here.folder.write("real.csv", real);
  follow_street(here);
  ASSERT_THAT(here.run(), exits(0));
  const auto own = summary_of(here).at("validation").at(0);
  EXPECT_NEAR(own.at("ks_similarity"), 1, 1e-12);
  EXPECT_EQ(own.at("rating_error").at("n"), 40);
  // A quarter of the weight is at 2 and the rest at 5, or the other way round.
  EXPECT_THAT(text_at(summary_of(here), "finding"), HasSubstr("Answers at random get 0.55."));
}

TEST(panel_figures, the_leader_of_many_concepts_is_tested_against_the_runner_up) {
  lab here;
  write_street(here, 24, std::string{intent_question});
  std::string concepts = "id,text\n";
  for (int number = 0; number < 12; ++number) {
    concepts += fmt::format("c{0},Model {0}.\n", number);
  }
  here.folder.write("concepts.csv", concepts);
  here.provider.follow([](const received_call& call) {
    const auto shown = call.asked.turns().back();
    say(call,
        std::to_string(1 + (contains(shown, "Model 7.") ? 4 : 0) + (contains(shown, "Model 9.") ? 2 : 0)));
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_THAT(text_at(summary_of(here), "finding"),
              HasSubstr("for c9. Among 24 simulated respondents, that gap is significant"));
}

TEST(panel_figures, a_scale_that_is_pasted_best_first_is_turned_round_and_labelled) {
  lab here;
  write_street(here, 8,
               std::string{intent_question} + "options = ['Surely', 'Maybe', 'Never']\nbest = 'first'");
  here.provider.follow([](const received_call& call) {
    say(call, contains(call.asked.turns().back(), "steel") ? "Surely" : "Never");
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_THAT(here.read("out/report.html"),
              AllOf(HasSubstr("flask leads with 3.00 against 1.00"), HasSubstr(">3 Surely</th>")));
}

TEST(panel_figures, real_answers_to_a_best_first_scale_are_never_turned_round) {
  lab here;
  here.folder.write("real.csv", "user,concept,question,answer\nu0,flask,intent,1\nu1,flask,intent,1\n");
  here.provider.follow([](const received_call& call) { say(call, R"({"answer": "3"})"); });
  const auto run_with = [&](std::string_view options) {
    write_street(here, 2, fmt::format("{}options = {}\nbest = 'first'", intent_question, options),
                 "human_answers = 'real.csv'");
    return here.run();
  };
  EXPECT_THAT(run_with("['Surely', 'Maybe', 'Never']").err, HasSubstr("could count from either end"));
  ASSERT_THAT(run_with("['1 - Surely', '2', '3 - Never']"), exits(0));
  EXPECT_THAT(all_prompts(here), HasSubstr("3. 3 - Surely"));
  EXPECT_EQ(entry_with(summary_of(here).at("validation"), {{"method", "persona"}}).at("ks_similarity"), 1);
}

TEST(panel_figures, a_larger_sample_from_quotas_pays_only_for_its_new_people) {
  lab here;
  write_street(here, 1, "");
  here.folder.write(
      "experiment.toml",
      "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 9\ndata.concepts = 'concepts.csv'\n[panel.quotas]\n"
      "age = { old = 0.2, young = 0.8 }\ntown = { York = 0.5, Bath = 0.5 }\n" +
          std::string{intent_question});
  follow_street(here);
  ASSERT_THAT(here.run({"--set", "panel.size=100"}), exits(0));
  ASSERT_THAT(here.run({"--set", "panel.size=120"}), exits(0));
  EXPECT_EQ(here.provider.calls(), 2 * 120);
}

TEST(panel_rating, anchors_that_pass_the_check_rate_by_similarity_with_no_second_call) {
  lab here;
  write_street(
      here, 8,
      "[panel]\nembedding_model = 'lab/model'\n" + std::string{intent_question} +
          "anchors = [['Not for me.', 'It is just my thing.'], ['Not for me. Not', 'just my thing.']]");
  here.provider.follow([](const received_call& call) {
    say(call, contains(call.asked.turns().front(), "young") ? "It is just my thing." : "Not for me.");
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.provider.calls(), 16);
  EXPECT_EQ(findings_on(here, "intent").at("rated_by"), "similarity");
  EXPECT_EQ(findings_on(here, "intent").at("results").at(0).at("mean"), 1.75);
}

/// Everybody refuses the flask and longs for the cup, in words that are no anchor, and the model rates them
/// well.
void expect_ends_told_apart(lab& here, const std::string& panel, const std::string& language) {
  const auto [refusal, longing] =
      language == "ja" ? std::pair{"こんな物には一銭も払いません。", "発売日に必ず手に入れます。"}
                       : std::pair{"Not a chance, I have no need of it.", "I must have one at once."};
  write_street(here, 8, "[panel]\n" + panel + std::string{intent_question} + "anchors = 'purchase-intent'");
  here.provider.follow([refusal, longing](const received_call& call) {
    const auto last = call.asked.turns().back();
    if (contains(last, "<answer>")) {
      say(call, contains(last, refusal) ? "1" : "5");
    } else {
      say(call, contains(last, "steel") ? refusal : longing);
    }
  });
  ASSERT_THAT(here.run({"--set", "language=" + language}), exits(0));
  const auto results = findings_on(here, "intent").at("results");
  EXPECT_LT(results.at(0).at("top_two_box").at("share"), 0.1) << language;
  EXPECT_GT(results.at(1).at("top_two_box").at("share"), 0.8) << language;
}

TEST(panel_rating, where_similarity_fails_the_check_the_model_rates_its_own_words) {
  lab here;
  expect_ends_told_apart(here, "embedding_model = 'lab/model'\n", "en");
  EXPECT_EQ(findings_on(here, "intent").at("rated_by"), "model");
}

TEST(panel_rating, a_small_model_that_misrates_plain_statements_is_asked_for_the_point) {
  lab here;
  here.configure({},
                 fmt::format("[providers.ollama]\nbase_url = '{}'\napi_key_env = 'LAB_KEY'\nca_file = '{}'\n",
                             here.provider.base_url(), here.certificate.ca_file.string()));
  write_street(here, 4,
               "[panel]\nembedding_model = 'lab/model'\n" + std::string{intent_question} +
                   "anchors = 'purchase-intent'");
  here.provider.follow([](const received_call& call) {
    const auto last = call.asked.turns().back();
    if (contains(last, "<answer>")) {
      say(call, "2");
    } else {
      say(call, contains(last, "JSON") ? "5" : "I must have one.");
    }
  });
  ASSERT_THAT(here.run({"--set", "model=ollama/tiny"}), exits(0));
  EXPECT_EQ(findings_on(here, "intent").at("rated_by"), "respondent");
  EXPECT_EQ(findings_on(here, "intent").at("results").at(0).at("mean"), 5);
}

TEST(real_model, refusal_and_enthusiasm_are_told_apart_with_the_usual_embedding_models) {
  for (const auto* language : {"en", "ja"}) {
    lab here;
    here.inherits_environment = true;
    expect_ends_told_apart(here, "", language);
  }
}

}  // namespace
}  // namespace understudy::testing
