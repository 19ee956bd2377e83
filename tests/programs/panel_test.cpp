#include <set>

#include "tests/programs/panel_setup.hpp"

namespace understudy::testing {
namespace {

const std::string all_questions = std::string{intent_question} + std::string{other_questions};

TEST(panel, cross_tabs_recover_the_planted_preferences_for_every_type_of_question) {
  lab env;
  write_panel_experiment(env, 40, "[panel]\nsegments = ['Age']\nthemes = true\n" + all_questions);
  use_panel_model(env);
  const auto expected_calls = env.query({"estimate", "experiment.toml"}).at("calls");
  const auto status = env.run().document();
  ASSERT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(expected_calls, env.provider.calls());

  const auto intent = question_summary(env, "intent");
  for (const auto& [group, liked, other] : {std::tuple{"young", "cup", "flask"}, {"old", "flask", "cup"}}) {
    EXPECT_EQ(entry_with(intent.at("segments"), {{"group", group}, {"concept", liked}}).at("mean"), 5);
    EXPECT_EQ(entry_with(intent.at("segments"), {{"group", group}, {"concept", other}}).at("mean"), 2);
    const auto picks = entry_with(question_summary(env, "pick").at("segments"), {{"group", group}});
    EXPECT_EQ(entry_with(picks.at("distribution"), {{"answer", liked}}).at("share"), 1);
  }
  const auto top_two = intent.at("results").at(1).at("top_two_box");
  EXPECT_EQ(top_two.at("share"), 0.75);
  EXPECT_NEAR(top_two.at("ci95").at(0), 0.5980604, 1e-6) << "Wilson's, for 30 of 40";
  EXPECT_EQ(intent.at("comparisons").at(0).at("difference"), -1.5);
  EXPECT_LT(intent.at("comparisons").at(0).at("p_holm"), 0.01);
  EXPECT_EQ(question_summary(env, "order").at("results").at(0).at("distribution").at(1).at("mean_rank"),
            1.25);
  EXPECT_EQ(question_summary(env, "where").at("results").at(1).at("distribution").at(2).at("share"), 0.75);
  EXPECT_EQ(to_text(question_summary(env, "price").at("results").at(1).at("quartiles")),
            "[3.0,1200.0,1200.0]");

  const auto keen =
      entry_with(question_summary(env, "why").at("themes"), {{"concept", "flask"}, {"theme", "Keen"}});
  EXPECT_EQ(keen.at("count"), 10);
  EXPECT_EQ(std::stoi(text_at(keen.at("quotes").at(0), "user").substr(1)) % 4, 0);

  const auto sheet = env.read("out/respondents.csv");
  EXPECT_EQ(std::ranges::count(sheet, '\n'), 81);
  EXPECT_THAT(
      sheet,
      HasSubstr(
          "user,concept,weight,age,town,person.weight,intent,why,review,review.text,price,where.Home,"
          "where.Work,where.Train,pick,order.flask,order.cup\r\n"
          "u0,flask,1.0,old,York,9,5,It is just my thing.,4,'=1+1 <b>Noted</b>,1200.5,0,1,1,flask,1,2\r\n"));
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("cup leads on “Would you buy it?”, with a mean of 4.25 against 2.75"),
                    HasSubstr("unvalidated"), HasSubstr(">Age</th>"), Not(HasSubstr("<b>Noted"))));
}

TEST(panel, a_respondent_remembers_one_concept_and_sees_options_in_their_own_order) {
  lab env;
  write_panel_experiment(env, 12, "[panel]\nhide = 'town'\n" + all_questions);
  use_panel_model(env);
  const auto run = text_at(env.run().document(), "id");
  std::set<std::string> orders;
  for (const auto& request : env.provider.chat_requests()) {
    const auto turns = request.turns();
    const auto all = join(turns, "\n");
    EXPECT_THAT(all, Not(HasSubstr("town")));
    if (contains(turns.back(), "Where would")) {
      EXPECT_THAT(turns.at(2), ::testing::AnyOf("2", "5"));
      EXPECT_NE(contains(all, "flask"), contains(all, "folds"));
      orders.insert(turns.back());
    }
  }
  EXPECT_GT(orders.size(), 2);

  EXPECT_THAT(chat_with(env, {run, "--as", "u4"}, "Tell me more.\n"), exits(0));
  EXPECT_THAT(env.provider.chat_requests().back().turns().front(),
              AllOf(HasSubstr("age: old"), HasSubstr("It is just my thing."), HasSubstr("flask > cup")));
  EXPECT_THAT(chat_with(env, {run, "--as", "u99"}, "").err, HasSubstr("no respondent \"u99\""));
  EXPECT_THAT(chat_with(env, {run}, ""), exits(2));
}

TEST(panel, a_providers_failure_keeps_the_earlier_answers_and_a_retry_pays_only_from_there) {
  lab env;
  write_panel_experiment(env, 4, all_questions);
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (contains(turns.front(), "age: old") && contains(turns.at(1), "steel") &&
        contains(turns.back(), "Where would")) {
      call.refuse(400, "context_length_exceeded", "The prompt is too long.");
    } else {
      send_text(call, panel_reply(call.request));
    }
  });
  const auto result = env.run();
  ASSERT_THAT(result, exits(4));
  EXPECT_EQ(question_summary(env, "intent").at("results").at(0).at("n"), 4);
  EXPECT_EQ(question_summary(env, "where").at("results").at(0).at("n"), 3);

  use_panel_model(env);
  const auto before = env.provider.calls();
  env.query({"resume", text_at(result.document(), "id"), "--retry-failed"});
  EXPECT_EQ(std::ranges::count(final_results(env, text_at(result.document(), "id")), '\n'), 4 * 12);
  EXPECT_EQ(env.provider.calls(), before + 1);
}

TEST(panel, quotas_steer_the_sample_or_else_the_weights_and_suffice_alone) {
  lab env;
  write_panel_experiment(
      env, 120,
      "[panel]\nsegments = 'age'\nquotas.age = { Old = 50, young = 50 }\n" + std::string{intent_question});
  use_panel_model(env);
  const auto flask_after = [&](const strings& more) {
    EXPECT_THAT(env.run(more), exits(0));
    return question_summary(env, "intent").at("results").at(0);
  };
  const auto sampled = flask_after({"--set", "panel.size=20"});
  EXPECT_EQ(sampled.at("mean"), 3.5);
  EXPECT_EQ(sampled.at("effective_n"), 20);
  const auto weighted = flask_after({});
  EXPECT_NEAR(weighted.at("mean"), 3.5, 1e-9);
  EXPECT_NEAR(weighted.at("effective_n"), 90, 1e-9);

  write_panel_experiment(env, 120, "[panel]\nweights = 'weight'\n" + std::string{intent_question});
  EXPECT_NEAR(flask_after({}).at("mean"), 4.25, 1e-9);

  env.folder.write("experiment.toml",
                   "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 9\ndata.concepts = "
                   "'concepts.csv'\n[panel]\nsize = 30\n"
                   "[panel.quotas]\nage = { old = 0.2, young = 0.8 }\n" +
                       std::string{intent_question});
  EXPECT_NEAR(flask_after({}).at("mean"), 2.6, 1e-9);
}

TEST(panel, a_spreadsheets_decimal_commas_are_read_and_its_footnote_is_skipped) {
  lab env;
  write_panel_experiment(env, 1, "[panel]\nweights = 'weight'\n" + std::string{intent_question});
  env.folder.write("people.csv", "id;weight\na;1,500\nb;1,5\nc;1,50\nSource: our survey;\n");
  const auto notes = to_text(env.query({"estimate", "experiment.toml"}).at("notes"));
  EXPECT_THAT(notes, HasSubstr("1 with nothing but an id"));
  EXPECT_THAT(notes, HasSubstr("3 respondents as precise as 3."));
}

TEST(panel, real_answers_are_compared_with_the_panel_and_with_no_persona) {
  lab env;
  write_panel_experiment(env, 8, all_questions, "human_answers = 'real.csv'");
  std::string real = "User;Concept;Question;Answer\nu0;flask;colour;red\nu0;;pick;flask\nu1;;pick;Cup\n";
  for (int number = 0; number < 8; ++number) {
    real += fmt::format("u{0};flask;intent;{1}\nu{0};cup;intent;{2}\n", number, number % 4 == 0 ? 5 : 2,
                        number % 4 == 0 ? 2 : 4);
  }
  env.folder.write("real.csv", real);
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  const auto validation = summary_of(env).at("validation");
  const auto with_persona = entry_with(validation, {{"question", "intent"}, {"method", "persona"}});
  EXPECT_EQ(with_persona.at("ks_similarity"), (1 + 0.25) / 2);
  EXPECT_NEAR(with_persona.at("rating_error").at("mean"), 6.0 / 16, 1e-12);
  EXPECT_EQ(with_persona.at("concept_ranking"), 1);
  const auto without_persona = entry_with(validation, {{"question", "intent"}, {"method", "no-persona"}});
  EXPECT_EQ(without_persona.at("ks_similarity"), 0.25);
  EXPECT_NEAR(without_persona.at("rating_error").at("mean"), 18.0 / 16, 1e-12);
  EXPECT_EQ(entry_with(validation, {{"question", "pick"}, {"method", "persona"}}).at("overlap"), 1);
  EXPECT_EQ(
      entry_with(validation, {{"question", "intent"}, {"method", "uniform"}}).at("rating_error").at("n"), 8)
      << "people, not answers";
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(Not(HasSubstr("unvalidated")),
                    HasSubstr("1 to a question or about a concept that this panel lacks")));

  env.folder.write("real.jsonl", env.read("out/results.jsonl"));
  ASSERT_THAT(env.run({"--set", "data.human_answers=real.jsonl"}), exits(0));
  for (const auto summary = summary_of(env); const auto& entry : summary.at("validation")) {
    if (text_at(entry, "method") == "persona") {
      EXPECT_NEAR(entry.at(entry.at("overlap").is_null() ? "ks_similarity" : "overlap"), 1, 1e-12) << entry;
    }
  }
}

TEST(panel, consumers_are_prompted_with_their_reviews_but_never_the_held_out_one) {
  lab env;
  write_panel_experiment(env, 1, "");
  std::string reviews;
  for (const auto& line : split_trimmed(synthetic_reviews(8), '\n')) {
    auto row = json::parse(line);
    row["rating"] = contains(line, "heldout") ? 2 : 5;
    reviews += to_text(row) + '\n';
  }
  env.folder.write("reviews.jsonl", reviews);
  env.folder.write("experiment.toml",
                   "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 9\n[data]\nreviews = "
                   "'reviews.jsonl'\nconcepts = 'concepts.csv'\n"
                   "[panel]\nback_test = 5\n" +
                       std::string{intent_question});
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (const auto start = turns.front().find("My review: Review "); start != std::string::npos) {
      EXPECT_THAT(join(turns, ""), Not(HasSubstr(fmt::format("heldout{}.", turns.front()[start + 18]))));
    }
    if (contains(turns.back(), "your stars")) {
      send_text(call, turns.size() > 2 ? "3 stars. Fair." : "Stars: 5\nGrand.");
    } else if (contains(turns.back(), "Would you buy")) {
      send_text(call, contains(turns.back(), "- 5 for ") ? "4" : "1");
    } else {
      call.answer();
    }
  });
  for (const auto* method : {"scp", "ccp-r", "ccp-g"}) {
    const auto status = env.run({"--set", fmt::format("panel.method={}", method)}).document();
    ASSERT_EQ(status.at("units").at("done"), status.at("units").at("total")) << method;
    EXPECT_EQ(question_summary(env, "intent").at("results").at(0).at("mean"), 4);
    for (const auto& [compared_method, error] :
         {std::pair{"persona", 1}, {"no-persona", 3}, {"usual-stars", 3}}) {
      const auto entry = entry_with(summary_of(env).at("validation"), {{"method", compared_method}});
      EXPECT_EQ(entry.at("rating_error").at("mean"), error);
      EXPECT_EQ(entry.at("real_answers"), 5);
    }
  }
}

TEST(panel, a_pick_may_be_none_and_may_be_followed_up_and_a_quota_may_be_a_range) {
  lab env;
  write_panel_experiment(
      env, 8,
      "[panel]\nthemes = true\nsegments = 'weight'\nquotas.weight = { '0-5' = 75, '6+' = 25 }\n"
      "[[panel.questions]]\nid = 'pick'\ntext = 'Which?'\ntype = 'choice'\noptions = "
      "'concepts'\nnone = 'Neither'\n"
      "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'\noptions = 'concepts'\n");
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    if (turns.size() == 1) {
      send_text(call, theme_coder_reply(call.request));
    } else {
      send_text(call, turns.size() == 4 && turns[2] == "3. Neither" ? "It is just my thing." : "3");
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(entry_with(question_summary(env, "pick").at("segments"), {{"group", "6+"}})
                .at("distribution")
                .at(2)
                .at("share"),
            1);
  EXPECT_EQ(entry_with(question_summary(env, "why").at("themes"), {{"theme", "Keen"}}).at("count"), 8);
}

TEST(panel, mistakes_are_named_before_any_call) {
  lab env;
  const std::string question{intent_question};
  for (const auto& [tables, file, text, expected_error] : std::vector<std::array<std::string, 4>>{
           {"[panel]\nsegments = 'agee'\n" + question, "", "", "Did you mean \"age\"?"},
           {"[panel]\nquotas.age = { old = 0.5, yung = 0.5 }\n" + question, "", "", "has age = \"yung\""},
           {"[panel]\nquotas.age = { old = 0.5, young = 0.3 }\n" + question, "", "", "adds up to 0.8"},
           {"[panel]\nweights = 'town'\n" + question, "", "", "people.csv, line 2: the weight under town"},
           {question + "anchors = 'liking'\npoints = 7", "", "", "agree on how many"},
           {question + "options = ['Definitely would', 'Might', 'Definitely would not']", "", "",
            "best = \"first\""},
           {question + "options = ['満足', '普通', '不満']", "", "", "from the best answer to the worst"},
           {question + "options = ['Very good value', 'Average', 'Very expensive']", "", "",
            "from the best answer"},
           {question + "options = ['Poor', 'Fair', 'Good', 'Never used it']", "", "",
            "would count as a score"},
           {question + "options = ['Never', 'Maybe', 'Surely', \"Don't know\"]", "", "",
            "would count as a score"},
           {"[[panel.questions]]\nid = 'q'\ntext = 'Which?'\ntype = 'choice'\noptions = ['flask', 'cup']", "",
            "", "ids of concepts"},
           {"[panel]\nhide = 'twon'\n" + question, "", "", "Did you mean \"town\"?"},
           {question + question, "", "", "that of an earlier question"},
           {"", "", "", "no question"},
           {"[panel]\nquotas.age = { old = 0.5, young = 0.5 }\nquotas.weight = { 9 = 0.2, 1 = 0.8 }\n" +
                question,
            "", "", "stays 30 points off"},
           {"human_answers = 'real.csv'\n" + question, "real.csv",
            "user,concept,question,answer\na,cup,intent,1\na,cup,intent,2\n",
            "line 3: this user has already"},
           {question, "people.csv", "id,age\na,old\nb,old\na,young\n", "line 4: the id is that of line 2"},
           {question, "people.csv", "id,age\na,30\nb,40\nTotal,70\n", "line 4: the row looks like a total"},
           {question, "people.csv", "id,age\na,\nb,NaN\n", "has nothing but ids"},
           {question, "concepts.csv", "id,text\na,A flask.\nb,\n", "line 3: the concept has no text"},
           {"human_answers = 'real.csv'\n" + question, "real.csv", "concept,question,answer\ncup,intent,7\n",
            "real.csv, line 2: \"7\" does not answer"}}) {
    write_panel_experiment(env, 8, tables);
    env.folder.write(file.empty() ? "unused" : file, text);
    const auto result = env.run();
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(panel, a_concept_that_its_template_leaves_empty_is_named_before_any_call) {
  lab env;
  write_panel_experiment(env, 8, std::string{intent_question} + "\n[prompts]\nconcept = 'mine.txt'");
  env.folder.write("mine.txt", "{{#details}}{{value}}{{/details}}");
  env.folder.write("concepts.csv", "id,text,price\nflask,A flask.,$29\ncup,A cup.,\n");
  const auto result = env.run();
  EXPECT_THAT(result.out + result.err, HasSubstr("of the concept \"cup\""));
  EXPECT_EQ(env.provider.calls(), 0);
}

/// The teacher's first two drafts invent a cure. Later ones add what the objections ask for.
std::string pitch_reply(const received_call& call, std::atomic<int>& drafts) {
  const auto message = call.request.turns().back();
  if (contains(message, "You check advertising")) {
    return contains(message, "cures") ? "overclaims" : "faithful";
  }
  if (!contains(message, "You write product descriptions")) {
    return panel_reply(call.request);
  }
  if (drafts++ < 2) {
    return "A steel cup that folds and cures colds.";
  }
  return contains(message, "It lacks folds.") ? "<pitch>A cup that folds.</pitch>" : "A cup.";
}

TEST(pitch, evolves_to_what_the_panel_favours_and_an_invented_claim_never_reaches_it) {
  lab env;
  write_panel_experiment(
      env, 60,
      "[evolve]\nmetric = 'panel'\nquestion = 'intent'\nstart = 'A cup.'\ngenerations = 2\nfacts = "
      "['It folds.', 'It is blue.']\n" +
          all_questions,
      "", "evolve");
  std::atomic<int> drafts = 0;
  env.provider.set_script([&](const received_call& call) { send_text(call, pitch_reply(call, drafts)); });
  const auto status = env.run().document();
  ASSERT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(env.read("out/best_prompt.txt"), "A cup that folds.\n");
  EXPECT_EQ(env.read_lines("out/generations.jsonl").at(1).at("rejected").size(), 2);
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr("The winner beats the first pitch on 30 new consumers"));
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_TRUE(request.turns().size() == 1 || !contains(join(request.turns(), ""), "cures"));
  }

  env.query({"export", text_at(status, "id"), "--out", "out", "--calls"});
  std::set<std::string> selectors;
  for (const auto& call : env.read_lines("out/calls.jsonl")) {
    if (text_at(call, "unit").starts_with("generation")) {
      selectors.emplace(split(text_at(call, "step"), '/').front());
    }
  }
  EXPECT_GE(selectors.size(), 30);
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    EXPECT_FALSE(selectors.contains(text_at(row, "user")));
  }
}

}  // namespace
}  // namespace understudy::testing
