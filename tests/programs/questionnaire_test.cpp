#include "tests/programs/questionnaire_setup.hpp"

// Checks what a questionnaire asks of whom.
namespace understudy::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::string_view people_only = "people = 'people.csv'";
constexpr std::string_view steak_questions = R"(
[[panel.questions]]
id = 'eats'
text = 'Do you eat steak?'
type = 'choice'
options = ['Yes', 'No']
screen_out = ['No']
[[panel.questions]]
id = 'score'
text = 'How much do you like it?'
type = 'scale'
points = 10
[[panel.questions]]
id = 'why'
text = 'You gave {{answers.score}} in {{ person.town }}. Why?'
type = 'text'
when = { score = { max = 6 }, age = 'young' }
)";

/// Those whose shoe ends in 0 eat no steak. The others score it by that digit.
json steak_answer(const seen_question& question) {
  std::string digit;
  RE2::PartialMatch(question.persona, R"(shoe: \d*(\d))", &digit);
  if (question.is("eat steak")) {
    return question.label_of(digit == "0" ? "No" : "Yes");
  }
  return question.is("How much") ? digit : "It is {{answers.eats}} dear.";
}

TEST(questionnaire, a_survey_with_no_concept_screens_skips_and_pipes) {
  lab env;
  write_people(env, 30);
  write_survey(env, steak_questions, people_only);
  env.provider.set_script(respondents_who(steak_answer));
  const auto estimate = env.query({"estimate", "experiment.toml"});
  ASSERT_THAT(env.run(), exits(0));

  const auto reasons = rows_for(env, "why");
  EXPECT_EQ(rows_for(env, "score").size(), 27);
  for (int number = 0; number < 30; ++number) {
    const auto row = reasons.find(fmt::format("u{}", number));
    ASSERT_EQ(row != reasons.end(), number % 10 >= 1 && number % 10 <= 6 && number % 3 != 0) << number;
    if (row != reasons.end()) {
      EXPECT_EQ(row->second.at("asked_as"),
                fmt::format("You gave {} in {}. Why?", number % 10, number % 2 == 0 ? "York" : "Bath"));
      EXPECT_TRUE(row->second.at("concept").is_null());
    }
  }
  EXPECT_EQ(env.provider.calls(), 30 + 27 + reasons.size());
  EXPECT_EQ(estimate.at("calls"), 30 + 30 + 20);
  EXPECT_THAT(all_prompts(env), Not(::testing::AnyOf(HasSubstr("product"), HasSubstr("makers"))));

  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("fieldwork").at("screened_out"), 3);
  EXPECT_EQ(summary.at("fieldwork").at("incidence").at("share"), 0.9);
  EXPECT_THAT(summary.at("warnings"), IsEmpty());
  EXPECT_EQ(question_summary(env, "score").at("results").at(0).at("mean"), 5);
}

TEST(questionnaire, those_who_skip_a_screener_are_missing_and_not_screened_out) {
  lab env;
  write_people(env, 60);
  write_survey(env, "segments = 'age'\n" + std::string{steak_questions}, people_only);
  // Half of the old refuse the screener. Everybody qualifies, and the old score 10 and the young 1.
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    const bool is_old = question.has_trait("age: old");
    if (question.is("eat steak")) {
      return is_old && question.has_trait("York") ? "?" : question.label_of("Yes");
    }
    return question.is("How much") ? std::to_string(is_old ? 10 : 1) : "Because.";
  }));
  ASSERT_THAT(env.run(), exits(4));
  EXPECT_EQ(summary_of(env).at("fieldwork").at("screened_out"), 0);
  const auto score = question_summary(env, "score");
  EXPECT_EQ(score.at("results").at(0).at("n"), 50);
  EXPECT_NEAR(score.at("results").at(0).at("mean"), 4, 1e-9);
  EXPECT_THAT(score.at("dispositions"), IsEmpty());
}

TEST(questionnaire, questions_come_before_about_each_and_after_the_concepts) {
  lab env;
  write_concept_test(env, 12);
  env.provider.set_script(respondents_who(concept_test_answer));
  ASSERT_THAT(env.run({"--set", "panel.concepts_per_person=2"}), exits(0));

  const auto qualified = summary_of(env).at("fieldwork").at("qualified").get<std::size_t>();
  EXPECT_EQ(rows_for(env, "drinks").size(), 12);
  EXPECT_EQ(rows_for(env, "score").size(), 2 * qualified);
  EXPECT_EQ(rows_for(env, "spend").size(), qualified);
  for (const auto& request : env.provider.chat_requests()) {
    const auto turns = request.turns();
    const auto shown = std::ranges::count_if(
        turns, [](const std::string& turn) { return contains(turn, "Here is a product"); });
    if (!contains(turns.back(), "market researcher")) {
      EXPECT_THAT(turns.front(), HasSubstr("shoe: "));
      EXPECT_THAT(turns.at(1), HasSubstr("drink coffee"));
      EXPECT_EQ(shown, contains(turns.back(), "your money") ? 2 : static_cast<int>(turns.size() > 2));
    }
  }
}

TEST(questionnaire, monadic_cells_are_matched_on_the_quotas_and_a_larger_panel_keeps_them) {
  lab env;
  env.folder.write("concepts.csv", "id,text\na,A flask.\nb,A cup.\nc,A mug.\n");
  write_survey(env,
               "size = 24\nconcepts_per_person = 1\nquotas.age = { old = 0.25, young = 0.75 }\n" +
                   std::string{intent_question},
               "concepts = 'concepts.csv'");
  env.provider.set_script(respondents_who([](const seen_question&) { return "3"; }));
  ASSERT_THAT(env.run(), exits(0));
  const auto segments = question_summary(env, "intent").at("segments");
  ASSERT_EQ(segments.size(), 6);
  for (const auto& group : segments) {
    EXPECT_EQ(group.at("n"), group.at("group") == "old" ? 2 : 6) << group;
  }
  ASSERT_THAT(env.run({"--set", "panel.size=36"}), exits(0));
  EXPECT_EQ(env.provider.calls(), 36);
}

TEST(questionnaire, a_page_is_one_call_and_keeps_its_valid_answers) {
  lab env;
  write_people(env, 4);
  write_survey(env, R"(questions = [
    { id = 'pets', text = 'Which pets?', type = 'multi', options = ['Cat', 'Dog'], none = 'No pet', page = 1 },
    { id = 'rooms', text = 'How many rooms?', type = 'number', min = 1, page = 1 },
    { id = 'home', text = 'Describe it.', type = 'text', page = 1 },
    { id = 'calm', text = 'How calm?', type = 'scale', when = { pets = { not = 'No pet' } } }])",
               people_only);
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (contains(turns.back(), "How calm")) {
      send_text(call, "4");
    } else if (contains(turns.front(), "shoe: 0")) {
      send_text(call, R"({"q1": ["3"], "q2": 0, "q3": "Small."})");
    } else if (contains(turns.front(), "shoe: 1") && turns.size() == 2) {
      send_text(call, R"({"q1": ["1", "3"], "q2": 2, "q3": "Old."})");
    } else {
      send_text(call, "**q1:** Cat, Dog\nq2: 3\nQ3: It is big.");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto rooms = rows_for(env, "rooms");
  EXPECT_EQ(rooms.find("u0")->second.at("missing"), "unreadable");
  EXPECT_EQ(rooms.find("u1")->second.at("answer"), 3);
  EXPECT_EQ(rows_for(env, "home").find("u0")->second.at("answer"), "Small.");
  EXPECT_EQ(rows_for(env, "pets").find("u2")->second.at("answer"), json::array({"Cat", "Dog"}));
  EXPECT_EQ(rows_for(env, "calm").size(), 3);
  // Two repairs for u0, and one for u1.
  EXPECT_EQ(env.provider.calls(), 4 + 3 + 3);
}

TEST(questionnaire, neighbours_on_a_page_share_their_options_and_keep_their_own_answers) {
  lab env;
  write_people(env, 2);
  std::string tables;
  for (const auto* id : {"ant", "bee", "cat", "dog"}) {
    tables += fmt::format(
        "[[panel.questions]]\nid = '{0}'\ntext = 'A {0}?'\ntype = 'choice'\nshuffle = false\n"
        "options = ['Yes', '{1}']\npage = 1\n",
        id, id[0] == 'd' ? "Never" : "No");
  }
  write_survey(env, tables, people_only);
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    return question.label_of(question.is("bee") ? "Yes" : "N");
  }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("q1: A ant?\nq2: A bee?\nq3: A cat?\n"));
  for (const auto& [id, answer] : {std::pair{"bee", "Yes"}, {"cat", "No"}, {"dog", "Never"}}) {
    EXPECT_EQ(rows_for(env, id).begin()->second.at("answer"), answer);
  }
}

TEST(questionnaire, bands_keep_their_order_and_a_taste_for_the_first_place_is_reported) {
  lab env;
  write_people(env, 120);
  write_survey(env, R"(reverse_scales = true
  questions = [
    { id = 'band', text = 'Which band?', type = 'choice', options = ['Under 18', '18-34', '35+', 'Other'] },
    { id = 'first', text = 'First?', type = 'choice', options = ['Red', 'Green', 'Blue'], none = 'None' },
    { id = 'firm', text = 'Firm?', type = 'choice', options = ['Red', 'Green', 'Blue'] },
    { id = 'top', text = 'First line?', type = 'scale', options = ['Bad', '', 'Good'] },
    { id = 'fair', text = 'Firm point?', type = 'scale', options = ['Bad', 'Fair', 'Good'] }])",
               people_only);
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    if (question.is("Firm point")) {
      return std::to_string(1 + question.draw("fair", 3));
    }
    return question.is("Firm") ? question.label_of("Red") : question.options.front().first;
  }));
  ASSERT_THAT(env.run(), exits(0));

  EXPECT_EQ(question_summary(env, "band").at("results").at(0).at("distribution").at(0).at("share"), 1);
  EXPECT_TRUE(question_summary(env, "band").at("position").is_null());
  const auto first = question_summary(env, "first").at("position");
  EXPECT_THAT(first.at("shares"), ElementsAre(1, 0, 0));
  EXPECT_EQ(first.at("significant"), true);
  EXPECT_EQ(question_summary(env, "firm").at("position").at("significant"), false);
  EXPECT_EQ(question_summary(env, "top").at("position").at("difference"), 2);
  EXPECT_EQ(question_summary(env, "fair").at("position").at("significant"), false);
  for (const auto& [user, row] : rows_for(env, "first")) {
    EXPECT_EQ(row.at("shown").at(0), row.at("answer"));
    EXPECT_EQ(row.at("shown").at(3), "None");
  }
}

TEST(questionnaire, a_sweep_of_wordings_asks_the_same_people_and_finds_the_loaded_one) {
  lab env;
  write_people(env, 40);
  write_survey(env, R"([[panel.questions]]
id = 'tax'
text = { plain = 'Do you support the tax?', same = 'Do you back the tax?', loaded = 'Do you support the unfair tax?' }
type = 'scale'
[sweep]
'panel.wording' = ['plain', 'same', 'loaded']
)",
               people_only);
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    return std::to_string((question.is("unfair") ? 1 : 2) + question.draw("tax", 4));
  }));
  ASSERT_THAT(env.run(), exits(0));
  const auto table = entry_with(question_summary(env, "tax").at("tables"), {{"by", "sweep"}});
  const auto means = entry_with(table.at("rows"), {{"kind", "mean"}});
  EXPECT_NEAR(means.at("values").at(0).get<double>() - means.at("values").at(2).get<double>(), 1, 1e-9);
  EXPECT_THAT(means.at("letters"), ElementsAre("C", "C", ""));
  EXPECT_EQ(summary_of(env).at("later_points").at(1).at("questions").at(0).at("text"),
            "Do you support the unfair tax?");
  EXPECT_EQ(std::ranges::count(env.read("out/respondents.csv"), '\n'), 1 + 3 * 40);
}

TEST(questionnaire, a_follow_up_wave_asks_those_who_finished_and_each_remembers_their_own_answers) {
  lab env;
  write_people(env, 12);
  write_survey(env, steak_questions, people_only);
  env.provider.set_script(respondents_who(steak_answer));
  ASSERT_THAT(env.run(), exits(0));
  std::filesystem::rename(env.folder / "out", env.folder / "wave1");

  write_survey(env, "questions = [{ id = 'now', text = 'And now?', type = 'scale', points = 10 }]",
               "people = 'people.csv'\nearlier_wave = 'wave1'");
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    std::string score;
    RE2::PartialMatch(question.persona, R"(like it\?\nYour answer: (\d+))", &score);
    return score;
  }));
  ASSERT_THAT(env.run(), exits(0));
  const auto rows = rows_for(env, "now");
  EXPECT_EQ(rows.size(), 10);
  for (const auto& [user, row] : rows) {
    EXPECT_EQ(row.at("answer"), user.back() - '0');
  }
  EXPECT_THAT(env.run({"--set", "seed=5"}).err, HasSubstr("another seed"));
}

TEST(questionnaire, a_follow_up_wave_keeps_each_respondents_concept) {
  lab env;
  write_people(env, 10);
  env.provider.set_script(respondents_who([](const seen_question&) { return "3"; }));
  const auto concepts_after = [&](std::string_view rows, const std::string& data) {
    env.folder.write("concepts.csv", rows);
    write_survey(env, "concepts_per_person = 1\n" + std::string{intent_question},
                 "people = 'people.csv'\nconcepts = 'concepts.csv'\n" + data);
    EXPECT_THAT(env.run(), exits(0));
    std::map<std::string, json> concepts;
    for (const auto& [user, row] : rows_for(env, "intent")) {
      concepts[user] = row.at("concept");
    }
    return concepts;
  };
  const auto first = concepts_after("id,text\na,A flask.\nb,A cup.\n", "");
  std::filesystem::rename(env.folder / "out", env.folder / "wave1");
  EXPECT_EQ(concepts_after("id,text\nb,A cup.\na,A flask.\n", "earlier_wave = 'wave1'"), first);
}

TEST(questionnaire, faulty_logic_is_refused_with_its_line_before_any_call) {
  lab env;
  write_people(env, 6);
  env.folder.write("concepts.csv", "id,text\na,A flask.\nb,A cup.\n");
  const auto question = [](std::string_view id, std::string_view more) {
    return fmt::format("[[panel.questions]]\nid = '{}'\ntype = 'choice'\noptions = ['Yes', 'No']\n{}{}\n", id,
                       contains(more, "text =") ? "" : "text = 'Well?'\n", more);
  };
  const auto first = question("a", "");
  for (const auto& [tables, expected_error] : std::vector<std::pair<std::string, std::string>>{
           {question("a", "when = { b = 'Yes' } #") + question("b", "when = { a = 'Yes' }"),
            "has no answer yet"},
           {question("a", "when = { a = 'Yes' } #"), "has no answer yet"},
           {first + question("b", "when = { a = 'Yess' } #"), "Did you mean \"Yes\"?"},
           {first + question("b", "when = { a = { min = 2 } } #"), "is no number"},
           {first + question("b", "when = { twon = 'York' } #"), "Did you mean \"town\"?"},
           {first + question("b", "when = { town = ['York', 'Hull'] } #"), "but nobody's is"},
           {first + question("b", "when = { concept = 'c' } #"), "no concept's id"},
           {first + question("b", "text = 'Why {{answers.c}}?' #"), "which is no question"},
           {first + question("b", "text = 'Why {{answer.a}}?' #"), "cannot be filled in"},
           {"hide = 'town'\n" + question("b", "text = 'In {{person.town}}?' #"), "is withheld"},
           {question("b", "text = 'At {{concept.price}}?' #"), "needs the price"},
           {first + question("b", "ask = 'before'\nwhen = { a = 'Yes' } #"), "has no answer yet"},
           {first + question("b", "ask = 'after'\nwhen = { a = 'Yes' } #"), "an answer for each concept"},
           {question("a", "page = 1") + question("b", "page = 1\nwhen = { a = 'Yes' } #"), "share a page"},
           {question("a", "screen_out = 'No' #"), "ask = \"before\""},
           {question("a", "ask = 'before'\nscreen_out = 'Never' #"), "no answer to a"},
           {question("a", "ask = 'before'\nscreen_out = ['Yes', 'No'] #"), "every respondent"},
           {first + question("b", "text = 'Why {answers.a}?' #"), "shown as it is"},
           {question("a", "nets = { All = ['Yes', 'Maybe'] } #"), "no answer to a"},
           {"concepts_per_person = 3 #\n" + first, "has 2 concepts"}}) {
    write_survey(env, tables, "people = 'people.csv'\nconcepts = 'concepts.csv'");
    const auto text = env.read("experiment.toml");
    const auto line = 1 + std::ranges::count(text.substr(0, text.find('#')), '\n');
    const auto result = env.run();
    EXPECT_THAT(result, exits(2)) << tables;
    EXPECT_THAT(result.err,
                AllOf(HasSubstr(expected_error), HasSubstr(fmt::format("experiment.toml:{}:", line))))
        << tables;
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

}  // namespace
}  // namespace understudy::testing
