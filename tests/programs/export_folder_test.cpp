#include <csignal>

#include "tests/programs/panel_setup.hpp"

namespace understudy::testing {
namespace {

TEST(export_folder, an_input_is_never_overwritten) {
  lab env;
  write_panel_experiment(env, 4, std::string{intent_question});
  use_panel_model(env);
  const auto people = env.read("people.csv");
  env.folder.write("respondents.csv", people);
  const auto run = text_at(
      env.query({"run", "experiment.toml", "--out", ".", "--set", "data.people=respondents.csv"}), "id");
  env.query({"export", run, "--out", "."});
  EXPECT_EQ(env.read("respondents.csv"), people);
  EXPECT_THAT(env.read("respondents." + run + ".csv"), HasSubstr("intent"));
}

TEST(export_folder, no_later_export_harms_a_file_that_is_the_users_own_or_edited) {
  lab env;
  write_panel_experiment(env, 4, std::string{intent_question});
  use_panel_model(env);
  env.folder.write("out/report.html", "Mine.");
  env.folder.write("out/calls.jsonl", "Mine.");
  const auto run = text_at(env.run().document(), "id");
  env.folder.write("out/respondents.csv", "Mine.");
  env.query({"export", run, "--out", "out"});
  ASSERT_THAT(env.run(), exits(0));
  for (const auto* name : {"out/report.html", "out/calls.jsonl", "out/respondents.csv"}) {
    EXPECT_EQ(env.read(name), "Mine.") << name;
  }
}

TEST(export_folder, an_interrupted_export_leaves_no_hidden_files) {
  lab env;
  write_panel_experiment(
      env, 500,
      "[panel]\nthemes = false\nbaseline = 0\nquestions = [{ id = 'why', text = 'Why?', type = 'text' }]");
  env.provider.set_script(
      [](const received_call& call) { send_text(call, join(strings(5000, "Because"), " ")); });
  const auto run = text_at(env.run().document(), "id");
  const auto folder = env.folder / "again";
  const auto client = env.start({"export", run, "--out", "again"});
  wait_until([&] { return exists(folder) && !is_empty(folder); });
  client->signal(SIGINT);
  client->finish();
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    EXPECT_FALSE(entry.is_directory()) << entry.path();
  }
}

TEST(export_folder, holds_one_runs_files_and_the_users_own) {
  lab env;
  write_panel_experiment(env, 4, std::string{intent_question});
  use_panel_model(env);
  ASSERT_THAT(env.run({"--calls"}), exits(0));
  env.folder.write("out/notes.txt", "Mine.");
  env.folder.write("out/missing.jsonl", "Edited.");

  env.write_experiment(2);
  env.provider.set_script([](const received_call& call) { call.answer(); });
  ASSERT_THAT(env.run(), exits(0));
  strings names;
  for (const auto& entry : std::filesystem::directory_iterator{env.folder / "out"}) {
    names.push_back(entry.path().filename());
  }
  EXPECT_THAT(names,
              ::testing::UnorderedElementsAre(".understudy-export.json", "missing.jsonl", "notes.txt",
                                              "report.html", "results.csv", "results.jsonl", "summary.json"));
}

}  // namespace
}  // namespace understudy::testing
