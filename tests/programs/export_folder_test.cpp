#include "tests/programs/high_street.hpp"

namespace understudy::testing {
namespace {

TEST(export_folder, an_input_is_never_overwritten) {
  lab here;
  write_street(here, 4, std::string{intent_question});
  follow_street(here);
  const auto people = here.read("people.csv");
  here.folder.write("respondents.csv", people);
  const auto run = text_at(
      here.query({"run", "experiment.toml", "--out", ".", "--set", "data.people=respondents.csv"}), "id");
  here.query({"export", run, "--out", "."});
  EXPECT_EQ(here.read("respondents.csv"), people);
  EXPECT_THAT(here.read("respondents." + run + ".csv"), HasSubstr("intent"));
}

TEST(export_folder, no_later_export_harms_a_file_that_is_the_users_own_or_edited) {
  lab here;
  write_street(here, 4, std::string{intent_question});
  follow_street(here);
  here.folder.write("out/report.html", "Mine.");
  here.folder.write("out/calls.jsonl", "Mine.");
  const auto run = text_at(here.run().document(), "id");
  here.folder.write("out/respondents.csv", "Mine.");
  here.query({"export", run, "--out", "out"});
  ASSERT_THAT(here.run(), exits(0));
  for (const auto* name : {"out/report.html", "out/calls.jsonl", "out/respondents.csv"}) {
    EXPECT_EQ(here.read(name), "Mine.") << name;
  }
}

TEST(export_folder, holds_one_runs_files_and_the_users_own) {
  lab here;
  write_street(here, 4, std::string{intent_question});
  follow_street(here);
  ASSERT_THAT(here.run({"--calls"}), exits(0));
  here.folder.write("out/notes.txt", "Mine.");
  here.folder.write("out/missing.jsonl", "Edited.");

  here.write_experiment(2);
  here.provider.follow([](const received_call& call) { call.answer(); });
  ASSERT_THAT(here.run(), exits(0));
  words names;
  for (const auto& entry : std::filesystem::directory_iterator{here.folder / "out"}) {
    names.push_back(entry.path().filename());
  }
  EXPECT_THAT(names,
              ::testing::UnorderedElementsAre(".understudy-export.json", "missing.jsonl", "notes.txt",
                                              "report.html", "results.csv", "results.jsonl", "summary.json"));
}

}  // namespace
}  // namespace understudy::testing
