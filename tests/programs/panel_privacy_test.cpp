#include "tests/programs/panel_setup.hpp"

// What a panel's model is told, and what it is not.
namespace understudy::testing {
namespace {

void write_customers(const lab& env, const std::string& panel) {
  write_panel_experiment(env, 1, "[panel]\n" + panel + std::string{intent_question});
  env.folder.write(
      "people.csv",
      "id,Full Name,c2,c3,age,c5\n"
      "a,Zed Quill,zq@example.com,**** 4242,old,Owes us money and rings up angry about it every week.\n"
      "b,Yan Rook,yr@example.com,**** 1881,young,\n"
      "c,Xia Thorn,xt@example.com,**** 0005,old,\nd,Wim Vane,wv@example.com,**** 7777,young,\n");
  env.folder.write("concepts.csv", "id,text,price,internal notes\nflask,A steel flask.,$29,Margin 80%\n");
}

TEST(panel_privacy, nothing_is_sent_until_each_private_column_is_shown_or_hidden) {
  lab env;
  write_customers(env, "");
  use_panel_model(env);
  const auto refused = env.run();
  EXPECT_THAT(refused, exits(2));
  EXPECT_THAT(refused.err,
              AllOf(HasSubstr("Full Name: names"), HasSubstr("c2: e-mail addresses"), HasSubstr("c3: card"),
                    HasSubstr("c5: free text"), HasSubstr("internal notes: free text in concepts.csv"),
                    Not(HasSubstr("age:"))));
  EXPECT_THAT(env.provider.requests(), IsEmpty());

  write_customers(env, "show = 'c5'\nhide = ['full name', 'c2', 'c3', 'internal notes']\n");
  EXPECT_THAT(env.command({"estimate", "experiment.toml"}).out,
              AllOf(HasSubstr("- age: "), HasSubstr("price: $29"), HasSubstr("Would you buy it?")));
  ASSERT_THAT(env.run({"--calls"}), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("Owes us money"));
  for (const auto* secret : {"Quill", "example.com", "4242", "Margin 80"}) {
    EXPECT_THAT(all_prompts(env), Not(HasSubstr(secret)));
    for (const auto& file : std::filesystem::directory_iterator{env.folder / "out"}) {
      EXPECT_THAT(env.read(file.path()), Not(HasSubstr(secret))) << file.path();
    }
  }
}

TEST(panel_privacy, a_hidden_column_is_exported_only_as_a_named_segment) {
  lab env;
  write_panel_experiment(
      env, 12, "[panel]\nhide = ['age', 'town']\nsegments = 'age'\n" + std::string{intent_question});
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/respondents.csv"), AllOf(HasSubstr("young"), Not(HasSubstr("York"))));
  EXPECT_THAT(all_prompts(env), Not(HasSubstr("young")));
}

TEST(panel_privacy, a_free_model_on_this_machine_needs_no_consent_but_a_paid_teacher_does) {
  lab env;
  env.configure({{"free", "true"}});
  write_customers(env, "");
  use_panel_model(env);
  const auto run = text_at(env.run({"--set", "model=lab/own"}).document(), "id");
  EXPECT_THAT(env.command({"chat", run, "--as", "a", "--model", "lab/model", "--budget", "1"}).err,
              HasSubstr("lab/model would be sent them"));

  env.folder.write("experiment.toml",
                   "study = 'evolve'\nmodel = 'lab/own'\nbudget_usd = 1\ndata.people = "
                   "'people.csv'\n[evolve]\nmetric = 'panel'\n"
                   "start = 'A cup.'\nfacts = 'It folds.'\nteacher = 'lab/model'\n" +
                       std::string{intent_question});
  EXPECT_THAT(env.run().err, HasSubstr("c2: e-mail addresses"));
}

TEST(panel_privacy, consent_to_a_concept_column_does_not_cover_a_people_column_of_that_name) {
  lab env;
  write_panel_experiment(env, 1, std::string{intent_question});
  env.folder.write("people.csv", "id,age,notes\na,old,In debt\n");
  env.folder.write("concepts.csv", "id,text,notes\nflask,A steel flask.,Rustproof\n");
  use_panel_model(env);
  EXPECT_THAT(env.run({"--set", "panel.show='notes'"}).err, HasSubstr(R"(Write "people.notes")"));
  ASSERT_THAT(env.run({"--set", "panel.show='concepts.notes'", "--set", "panel.hide='people.notes'"}),
              exits(0));
  EXPECT_THAT(all_prompts(env), AllOf(HasSubstr("Rustproof"), Not(HasSubstr("In debt"))));
}

TEST(panel_privacy, columns_that_leak_answers_are_found_despite_recoding_errors_or_missing_users) {
  lab env;
  write_panel_experiment(env, 1, std::string{intent_question}, "human_answers = 'real.csv'");
  use_panel_model(env);
  const std::array labels{"Never", "Hardly", "Maybe", "Likely", "Surely"};
  std::string people = "id,pets,Q5,T2B\n";
  std::string named = "user,concept,question,answer\n";
  std::string anonymous = "concept,question,answer\n";
  for (std::uint64_t number = 0; number < 120; ++number) {
    const auto answer = seeded_number(number, {}) % 5;
    people += fmt::format("u{},{},{},{}\n", number, number % 3,
                          labels.at(number == 7 ? (answer + 1) % 5 : answer), answer >= 3 ? 1 : 0);
    named += fmt::format("u{},flask,intent,{}\n", number, answer + 1);
    anonymous += fmt::format("flask,intent,{}\n", answer + 1);
  }
  env.folder.write("people.csv", people);
  env.folder.write("real.csv", named);
  EXPECT_THAT(env.command({"estimate", "experiment.toml"}).err, HasSubstr("give the answers away: Q5, T2B."));
  env.folder.write("real.csv", anonymous);
  EXPECT_THAT(env.command({"estimate", "experiment.toml"}).err, HasSubstr("give the answers away: Q5."));
}

TEST(panel_privacy, a_surveys_own_export_does_not_tell_the_model_the_answers) {
  lab env;
  write_panel_experiment(env, 1, std::string{intent_question}, "human_answers = 'real.csv'");
  std::string people = "id,age,Q1,Q2 reversed,intent_cup\n";
  std::string real = "user,concept,question,answer\n";
  for (std::uint64_t number = 0; number < 40; ++number) {
    const auto answer = 1 + seeded_number(number, {}) % 5;
    people +=
        fmt::format("u{},{},{},{},Yes\n", number, number % 2 == 0 ? "old" : "young", answer, 6 - answer);
    real += fmt::format("u{},flask,intent,{}\n", number, answer);
  }
  env.folder.write("people.csv", people);
  env.folder.write("real.csv", real);
  use_panel_model(env);
  const auto result = env.run();
  EXPECT_THAT(result.err, HasSubstr("would give the answers away: Q1, Q2 reversed, intent_cup."));
  EXPECT_THAT(all_prompts(env), AllOf(HasSubstr("age: old"), Not(HasSubstr("Q1")), Not(HasSubstr("Q2")),
                                      Not(HasSubstr("intent_cup"))));
  EXPECT_THAT(env.run({"--set", "panel.show='Q1'"}).err, HasSubstr("holds the real answers to intent"));
}

}  // namespace
}  // namespace understudy::testing
