#include "tests/programs/validity_setup.hpp"

// Plants a panel's faults, or none, and checks what real answers make of them.
namespace understudy::testing {
namespace {

using ::testing::ElementsAre;

constexpr int panel_size = 360;

double true_mean(int question, const std::function<bool(int)>& is_counted = [](int) { return true; }) {
  double sum = 0;
  double count = 0;
  for (int person = 0; person < panel_size; ++person) {
    sum += is_counted(person) ? true_answer(person, question) : 0;
    count += is_counted(person) ? 1 : 0;
  }
  return sum / count;
}

bool covers(const json& figures, double truth) {
  return figures.at("ci95").at(0) <= truth && truth <= figures.at("ci95").at(1);
}

/// Knows each person, but is too kind by a point.
int kind_answer(int person, int question) {
  return std::min(true_answer(person, question) + 1, 7);
}

json scorecard_after(const lab& env, const answer_rule& model, int questions) {
  write_answers(env, "simulated.csv", panel_size, questions, model);
  EXPECT_THAT(env.run(), exits(0));
  return summary_of(env).at("scorecard");
}

TEST(validity, real_answers_correct_a_biased_panel_and_say_what_they_were_worth) {
  lab env;
  write_audit(env, panel_size, 2);
  write_answers(env, "real.csv", panel_size, 2, true_answer, is_drawn);
  EXPECT_THAT(scorecard_after(env, kind_answer, 2).at("imbalances"), IsEmpty());
  EXPECT_EQ(env.provider.calls(), 0);

  const auto question = question_summary(env, "q1");
  const auto& result = question.at("results").at(0);
  const auto& corrected = result.at("corrected");
  const double real_n = corrected.at("real_n");
  EXPECT_FALSE(covers(result, true_mean(1)));
  EXPECT_TRUE(covers(corrected, true_mean(1))) << corrected;
  EXPECT_GT(corrected.at("effective_n"), 3 * real_n);
  EXPECT_NEAR(corrected.at("effective_n_without_model"), 1.1 * real_n, 0.2 * real_n);
  double total = 0;
  for (const auto& point : corrected.at("distribution")) {
    total += point.at("share").get<double>();
  }
  EXPECT_NEAR(total, 1, 1e-9);
  EXPECT_TRUE(covers(entry_with(question.at("segments"), {{"group", "old"}}).at("corrected"),
                     true_mean(1, [](int person) { return person % 3 == 0; })));
  const auto means = entry_with(question.at("corrected_tables").at(0).at("rows"), {{"kind", "mean"}});
  EXPECT_THAT(means.at("letters"), ElementsAre("", "B", "", "", ""));

  scorecard_after(env, [](int person, int number) { return true_answer(person + 1000, number); }, 2);
  const auto with_noise = question_summary(env, "q1").at("results").at(0).at("corrected");
  EXPECT_NEAR(with_noise.at("effective_n"), with_noise.at("effective_n_without_model"), 0.1 * real_n);
}

TEST(validity, the_verdict_names_what_a_panel_is_fit_for) {
  lab env;
  write_audit(env, panel_size, 6);
  write_answers(env, "real.csv", panel_size, 6, true_answer);

  const auto perfect = scorecard_after(env, true_answer, 6);
  EXPECT_EQ(perfect.at("verdict"), "The panel is fit for levels, ranking and segments.");
  EXPECT_NEAR(perfect.at("methods").at("panel").at("correlation"), 1, 1e-9);
  EXPECT_GT(perfect.at("methods").at("uniform").at("total_variation"),
            perfect.at("methods").at("halves").at("total_variation"));

  EXPECT_THAT(scorecard_after(env, kind_answer, 6).at("fit_for"), ElementsAre("ranking", "segments"));
  // It has the right totals, but takes every age for another.
  EXPECT_THAT(
      scorecard_after(
          env, [](int person, int number) { return true_answer((person + 1) % panel_size, number); }, 6)
          .at("fit_for"),
      ElementsAre("levels", "ranking"));
  const auto constant = scorecard_after(env, [](int, int) { return 4; }, 6);
  EXPECT_THAT(text_at(constant, "verdict"), HasSubstr("fit for nothing"));
  EXPECT_EQ(constant.at("methods").at("panel").at("spread"), 0);

  write_answers(env, "real.csv", 8, 6, true_answer);
  EXPECT_EQ(scorecard_after(env, true_answer, 6).at("levels"), "unknown");
}

TEST(validity, real_people_who_are_no_random_draw_are_named) {
  lab env;
  write_audit(env, panel_size, 1);
  write_answers(env, "real.csv", panel_size, 1, true_answer,
                [](int person) { return person % 6 == 0 || person % 41 == 0; });
  EXPECT_THAT(scorecard_after(env, true_answer, 1).at("imbalances"), ::testing::Contains("age: old"));
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("random draw"));
}

TEST(validity, nine_checked_questions_bound_a_tenth_and_predict_each_person) {
  lab env;
  write_audit(env, panel_size, 10);
  write_answers(env, "real.csv", panel_size, 8, true_answer, is_drawn);
  // It has the questions' relations right, and the wrong person.
  const auto stranger = [](int person, int number) { return kind_answer((person + 7) % panel_size, number); };
  scorecard_after(env, stranger, 10);
  EXPECT_FALSE(question_summary(env, "q9").at("results").at(0).contains("plausible"));

  write_answers(env, "real.csv", panel_size, 9, true_answer, is_drawn);
  const auto card = scorecard_after(env, stranger, 10);
  const auto result = question_summary(env, "q9").at("results").at(0);
  EXPECT_FALSE(result.contains("corrected"));
  EXPECT_LE(result.at("plausible").at("low"), true_mean(9));
  EXPECT_NEAR(result.at("plausible").at("margin"), 1.1, 0.25);
  EXPECT_FALSE(question_summary(env, "q0").at("results").at(0).contains("plausible"));
  EXPECT_LT(card.at("methods").at("panel").at("correlation"), 0.2);
  EXPECT_GT(card.at("transfer"), 0.8);
  EXPECT_THAT(env.read("out/transferred.csv"), HasSubstr("user,predicted.q9"));
}

TEST(validity, a_corrected_figure_is_of_those_who_would_really_be_asked) {
  lab env;
  write_people(env, panel_size);
  std::string rows = "id,eats,score\n";
  for (int person = 0; person < panel_size; person += 5) {
    rows += fmt::format("u{},{}\n", person, person % 3 == 0 ? fmt::format("Yes,{}", 4 + person % 2) : "No,");
  }
  env.folder.write("real.csv", rows);
  write_survey(env, R"(baseline = 0
  questions = [{ id = 'eats', text = 'Eat it?', type = 'choice', options = ['Yes', 'No'] },
               { id = 'score', text = 'Like it?', type = 'scale', when = { eats = 'Yes' } }])",
               "people = 'people.csv'\nhuman_answers = 'real.csv'");
  // Really only the old eat it. The model has everybody eat it, and the young hate it.
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    if (question.is("Eat it")) {
      return question.label_of("Yes");
    }
    return std::to_string(
        question.has_trait("age: young") ? 1 : 5 - static_cast<int>(question.has_trait("York")));
  }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_NEAR(question_summary(env, "score").at("results").at(0).at("corrected").at("mean"), 4.5, 0.1);
  const auto shares = question_summary(env, "eats").at("results").at(0).at("corrected").at("distribution");
  EXPECT_TRUE(covers(shares.at(0), 1.0 / 3));
}

TEST(validity, a_difference_between_concepts_that_only_the_model_sees_is_corrected_away) {
  lab env;
  write_panel_experiment(env, 120, "[panel]\nbaseline = 0\n" + std::string{intent_question},
                         "human_answers = 'real.csv'");
  std::string rows = "id,intent_flask,cup.intent\n";
  for (int person = 0; person < 120; person += 3) {
    rows += fmt::format("u{},{},{}\n", person, 1 + person % 5, 1 + (person + person % 2) % 5);
  }
  env.folder.write("real.csv", rows);
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  const auto test = question_summary(env, "intent").at("comparisons").at(0);
  EXPECT_EQ(test.at("significant"), true);
  EXPECT_EQ(test.at("corrected").at("significant"), false);
  EXPECT_EQ(test.at("corrected").at("real_n"), 40);
  EXPECT_TRUE(covers(test.at("corrected"), 0));
}

TEST(validity, a_monadic_cell_is_worth_no_more_than_its_people) {
  lab env;
  constexpr std::string_view tables = "[panel]\nbaseline = 0\nconcepts_per_person = 1\n";
  write_panel_experiment(env, 80, std::string{tables} + std::string{intent_question});
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  // Everybody really answers as the model did, about the concept that they were dealt.
  env.folder.write("real.jsonl", env.read("out/results.jsonl"));
  ASSERT_THAT(env.run({"--set", "data.human_answers=real.jsonl"}), exits(0));
  const auto corrected = question_summary(env, "intent").at("results").at(0).at("corrected");
  EXPECT_EQ(corrected.at("real_n"), 40);
  EXPECT_NEAR(corrected.at("effective_n"), 40, 1e-6);
}

TEST(validity, a_surveys_own_file_gives_the_people_and_their_answers_and_leaks_none) {
  lab env;
  std::string rows = "age,last_year,Q1,Q2_1,Q2_2,How sure are you?,Q1 again\n";
  for (int person = 0; person < 40; ++person) {
    const auto code = std::array{4, 7, 99, 4}.at(person % 4);
    rows += fmt::format("{},visited {} times,{},{},{},{},{}\n", 20 + person, person % 3, code, person % 2, 1,
                        person % 5 == 0 ? "Very" : "Not",
                        code == 4 ? "Tea" : std::array{"Coffee", "Unsure"}.at(code / 99));
  }
  env.folder.write("survey.csv", rows);
  write_survey(env, R"(baseline = 0
  show = 'last_year'
  questions = [
    { id = 'drink', text = 'Drink?', type = 'choice', options = ['Tea', 'Coffee'], missing = 'Unsure', column = 'Q1', codes = [4, 7, 99] },
    { id = 'Q2', text = 'Pets?', type = 'multi', options = ['Cat', 'Dog'] },
    { id = 'sure', text = 'How sure are you?', type = 'scale', options = ['Not', 'Very'] }])",
               "people = 'survey.csv'\nhuman_answers = 'survey.csv'");
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    return question.is("Pets") ? json::array({"1"}) : json("1");
  }));
  ASSERT_THAT(env.run(), exits(0));
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_THAT(request.turns().front(), AllOf(HasSubstr("last_year: visited"), Not(HasSubstr("Q1")),
                                               Not(HasSubstr("Q2")), Not(HasSubstr("How sure"))));
  }
  const auto corrected = [&](const char* id) {
    return question_summary(env, id).at("results").at(0).at("corrected");
  };
  EXPECT_NEAR(corrected("drink").at("distribution").at(0).at("share"), 2.0 / 3, 1e-9);
  EXPECT_NEAR(corrected("drink").at("outside").at(0).at("share"), 0.25, 1e-9);
  EXPECT_NEAR(corrected("Q2").at("distribution").at(0).at("share"), 0.5, 1e-9);
  EXPECT_NEAR(corrected("sure").at("mean"), 1.2, 1e-9);
  EXPECT_THAT(env.run({"--set", "panel.show=['last_year', 'Q2_1']"}).err,
              HasSubstr("holds the real answers"));
}

TEST(validity, a_skip_neither_leaks_an_answer_nor_lets_a_stray_one_count) {
  lab env;
  std::string rows = "id,age,eats,score,doneness\n";
  for (int person = 0; person < 48; ++person) {
    const auto* const of_non_eater = person == 0 ? "No,1," : "No,,";
    rows += fmt::format("u{},{},{}\n", person, 20 + person,
                        person % 3 == 0 ? of_non_eater : "Yes,Don’t know,rare");
  }
  env.folder.write("survey.csv", rows + "u48,70,Yes,4,rare\n");
  write_survey(env, R"(baseline = 0
  questions = [{ id = 'eats', text = 'Eat it?', type = 'choice', options = ['Yes', 'No'], screen_out = 'No' },
               { id = 'score', text = 'Like it?', type = 'scale', missing = "Don't know" }])",
               "people = 'survey.csv'\nhuman_answers = 'survey.csv'");
  env.provider.set_script(respondents_who([](const seen_question&) { return "1"; }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), AllOf(HasSubstr("age: "), Not(HasSubstr("doneness"))));
  EXPECT_EQ(question_summary(env, "score").at("results").at(0).at("corrected").at("mean"), 4);
}

TEST(validity, a_repeated_heading_is_refused_and_ids_that_match_nobody_are_named) {
  lab env;
  write_audit(env, 40, 1);
  write_answers(env, "simulated.csv", 40, 1, true_answer);
  env.folder.write("real.csv",
                   "StartDate,ResponseId,q0,q0\nStart Date,Response ID,First?,Second?\n"
                   R"("{""ImportId"":""startDate""}","{""ImportId"":""_recordId""}",)"
                   R"("{""ImportId"":""QID1""}","{""ImportId"":""QID2""}")"
                   "\n2026-01-01,R_1,2,6\n");
  EXPECT_THAT(env.run().err, HasSubstr("several columns called"));
  env.folder.write("experiment.toml", env.read("experiment.toml") + "column = 'q0 (1)'\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("scorecard").at("questions").at(0).at("real"), 2);
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("No figure is corrected"));
}

TEST(validity, the_sample_to_field_is_read_back_as_real_answers) {
  lab env;
  write_people(env, 150);
  constexpr std::string_view tables =
      "margin = 0.1\nbaseline = 0\nquestions = [{ id = 'a', text = 'Like it?', type = 'scale', column = "
      "'Q9', codes = [5, 4, 3, 2, 1] }]";
  write_survey(env, tables, "people = 'people.csv'");
  env.provider.set_script(respondents_who([](const seen_question&) { return "5"; }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("fieldwork_plans").at(0).at("to_invite"), 97);
  EXPECT_THAT(env.read("out/questionnaire.txt"), AllOf(HasSubstr("[a] Like it?"), HasSubstr("2 (write 4)")));

  auto filled = env.read("out/to_field.csv");
  RE2::GlobalReplace(&filled, R"(,(\r?\n))", R"(,4\1)");
  env.folder.write("filled.csv", filled);
  write_survey(env, tables, "people = 'people.csv'\nhuman_answers = 'filled.csv'");
  ASSERT_THAT(env.run(), exits(0));
  const auto corrected = question_summary(env, "a").at("results").at(0).at("corrected");
  EXPECT_EQ(corrected.at("real_n"), 97);
  EXPECT_EQ(corrected.at("mean"), 2);
  EXPECT_EQ(env.provider.calls(), 150);
}

/// The old answer 1 or 2, and the young 4 or 5. Asked outright, the model gives only the commoner answer, and
/// in words only the outer one. With no age to go by, it says 3.
void reply_by_elicitation(const received_call& call) {
  const auto turns = call.request.turns();
  const auto& last = turns.back();
  const bool is_old = contains(turns.front(), "age: old");
  const bool is_young = contains(turns.front(), "age: young");
  if (contains(last, "closest to what they mean")) {
    send_text(call, contains(last, "Never") ? "1" : "5");
  } else if (contains(last, "a few sentences")) {
    send_text(call, is_old ? "Never again." : "Gladly.");
  } else if (!contains(last, "probability")) {
    send_text(call, std::to_string(3 + static_cast<int>(is_young) - static_cast<int>(is_old)));
  } else if (is_old || is_young) {
    send_text(call, is_old ? R"({"answer": {"1": 0.25, "2": 0.75}})" : R"({"4": "75%", "5": "25%"})");
  } else {
    send_text(call, R"({"answer": {"3": 1}})");
  }
}

TEST(validity, a_sweep_ranks_ways_of_asking_and_personas_by_nearness_to_real_answers) {
  lab env;
  write_people(env, 24);
  write_answers(env, "real.csv", 24, 1, [](int person, int) {
    return person % 3 == 0 ? 2 - static_cast<int>(person % 4 == 0) : 4 + static_cast<int>(person % 4 == 0);
  });
  write_survey(env, R"(baseline = 0
  questions = [{ id = 'q0', text = 'Like it?', type = 'scale' }]
  [sweep]
  'panel.elicit' = ['probabilities', 'answer', 'words']
  'panel.persona' = [['age'], ['town']])",
               "people = 'people.csv'\nhuman_answers = 'real.csv'");
  env.provider.set_script(reply_by_elicitation);
  ASSERT_THAT(env.run(), exits(0));
  const auto summary = summary_of(env);
  const auto& ranked = summary.at("ranked_points");
  EXPECT_EQ(to_text(ranked.at(0)), R"({"elicit":"probabilities","persona":["age"]})");
  EXPECT_EQ(to_text(ranked.at(1)), R"({"elicit":"answer","persona":["age"]})");
  EXPECT_NEAR(summary.at("scorecard").at("methods").at("panel").at("total_variation"), 0, 1e-9);
  EXPECT_NEAR(summary.at("scorecard").at("methods").at("panel").at("spread"), 1, 1e-9);
  EXPECT_THAT(all_prompts(env), Not(HasSubstr("shoe")));
}

TEST(validity, probabilities_follow_their_options_and_a_drawn_answer_drives_the_skips) {
  lab env;
  write_people(env, 80);
  write_survey(env, R"(elicit = 'probabilities'
  questions = [{ id = 'pet', text = 'Which pet?', type = 'choice', options = ['Cat', 'Dog', 'Eel'] },
               { id = 'why', text = 'Why a cat?', type = 'text', when = { pet = 'Cat' } },
               { id = 'bad', text = 'How bad?', type = 'scale', points = 2 },
               { id = 'said', text = 'Which drink?', type = 'choice', options = ['Tea', 'Milk'], elicit = 'words' }])",
               "people = 'people.csv'");
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    if (question.is("closest to")) {
      return question.label_of("Milk");
    }
    if (question.is("Which pet")) {
      return {
          {question.label_of("Cat"), 0.7}, {question.label_of("Dog"), 0.3}, {question.label_of("Eel"), 0}};
    }
    return question.is("few sentences") ? json("Something white.") : json{{"1", 0.9}, {"2", 0.9}};
  }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_NEAR(question_summary(env, "pet").at("results").at(0).at("distribution").at(0).at("share"), 0.7,
              1e-9);
  const auto cats = std::ranges::count_if(rows_for(env, "pet"),
                                          [](const auto& row) { return row.second.at("answer") == "Cat"; });
  EXPECT_NEAR(static_cast<double>(cats), 56, 12);
  EXPECT_EQ(rows_for(env, "why").size(), cats);
  EXPECT_EQ(question_summary(env, "bad").at("missing").at("unreadable"), 80);
  EXPECT_EQ(question_summary(env, "said").at("results").at(0).at("distribution").at(1).at("share"), 1);
}

TEST(validity, the_recorded_twins_are_unfit_for_levels) {
  const auto folder = public_data("surveys/twin2k");
  if (!folder) {
    GTEST_SKIP() << "The public data is absent.";
  }
  lab env;
  env.folder.write("experiment.toml", fmt::format(R"(study = 'panel'
[data]
human_answers = '{0}/answers_human.csv.gz'
simulated_answers = '{0}/answers_model_gpt41mini_full_persona.csv.gz'
[[panel.questions]]
id = 'False Cons. self '
text = 'Would you support or oppose it?'
type = 'grid'
rows = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
)",
                                                  folder->string()));
  ASSERT_THAT(env.run(), exits(0));
  const auto card = summary_of(env).at("scorecard");
  EXPECT_EQ(card.at("levels"), "unfit");
  EXPECT_NEAR(card.at("questions").at(0).at("real"), 3.501, 5e-4);
  EXPECT_NEAR(card.at("questions").at(0).at("simulated"), 3.703, 5e-4);
  EXPECT_NEAR(card.at("worth"), 38, 1.5);
}

}  // namespace
}  // namespace understudy::testing
