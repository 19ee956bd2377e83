#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view whole_paper =
    "methods = ['baseline', 'scp', 'ccp-r', 'ccp-r-worst', 'ccp-b', 'ccp-b-worst', 'ccp-g', 'ccp-g-best']\n"
    "history = 3\ncandidates = 2\nclosest_by = 'bertscore'\nmax_other_reviews = 6\n"
    "metrics = ['bertscore', 'rouge-2', 'cosine']\ntasks = ['linkage', 'sentiment']\n";

TEST(evaluators, all_eight_methods_run_with_both_tasks_and_score_as_the_score_command_does) {
  lab here;
  here.write_experiment(3, with_tiny_encoder(here) + std::string{whole_paper});
  const auto planned = here.query({"estimate", "experiment.toml"});
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.provider.calls(), 3 * (6 + 3 + 5));
  EXPECT_EQ(planned.at("calls"), here.provider.calls());
  EXPECT_EQ(here.query({"estimate", "experiment.toml"}).at("calls"), 0);

  lab fresh;
  with_tiny_encoder(fresh);
  const auto scored =
      fresh
          .query({"score", here.folder / "out/results.csv", "--metrics", "bertscore,rouge-2,cosine",
                  "--bertscore-model", "tiny", "--bertscore-layer", "2", "--embedding-model", "local/tiny"})
          .at("rows");
  const auto rows = here.read_lines("out/results.jsonl");
  ASSERT_EQ(scored.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [metric, score] : scored.at(i).at("scores").items()) {
      EXPECT_EQ(rows[i].at("scores").at(metric), score) << metric;
    }
    EXPECT_EQ(rows[i].at("ranked"), 7);
    EXPECT_EQ(rows[i].at("rank") == 1,
              rows[i].at("scores").at("bertscore") > rows[i].at("yardsticks").at("bertscore").at("max"));
  }

  const auto summary = json::parse(here.read("out/summary.json"));
  EXPECT_EQ(summary.at("tests").size(), 7 * 5);
  EXPECT_DOUBLE_EQ(summary.at("yardsticks").at("hit@5").at("chance"), 5.0 / 7);
  double cost = 0;
  for (const auto& condition : summary.at("conditions")) {
    EXPECT_TRUE(condition.at("labels").at("sentiment").contains("kl"));
    cost += condition.at("cost_usd").get<double>();
  }
  EXPECT_NEAR(cost, here.provider.bill_usd(), rounding);
}

TEST(evaluators, a_run_goes_on_with_its_models_after_a_kill_but_not_with_other_weights) {
  lab here;
  here.write_experiment(
      2, with_tiny_encoder(here) + "methods = 'ccp-b'\nmetrics = 'bertscore'\nmax_other_reviews = 3");
  const auto held = hold_after(here, 0);
  auto daemon = here.start_daemon();
  const auto id = here.run_detached();
  const auto restart = [&] {
    daemon->signal(SIGKILL);
    daemon->finish();
    daemon = here.start_daemon();
  };
  wait_until([&] { return here.provider.calls() == 2; });
  restart();
  wait_until([&] { return here.provider.calls() == 4; });

  models::write_files(here.folder, "tiny", encoders::tiny_encoder{"distilbert"}.files());
  restart();
  held->open();
  EXPECT_EQ(here.query({"status", id}).at("state"), "paused");
  EXPECT_THAT(here.command({"resume", id}).err, HasSubstr("have changed"));
}

TEST(evaluators, a_model_that_is_missing_or_damaged_is_named_before_any_call) {
  lab here;
  here.write_experiment(1, with_tiny_encoder(here) + "metrics = 'bertscore'");
  const auto error_with = [&](const words& more) {
    const auto ended = here.run(more);
    EXPECT_THAT(ended, exits(2));
    return ended.err;
  };
  EXPECT_THAT(error_with({"--set", "reviews.bertscore_model=./absent"}),
              AllOf(HasSubstr("absent"), HasSubstr("bertscore_model")));
  here.folder.write("tiny/model.safetensors",
                    read_file(here.folder / "tiny/model.safetensors").substr(0, 3000));
  EXPECT_THAT(error_with({}), HasSubstr("model.safetensors"));
  EXPECT_EQ(here.provider.connections(), 0);
}

TEST(score_command, scores_any_script_and_empty_texts_in_the_files_order) {
  const lab here;
  here.folder.write(
      "pairs.csv", "\xEF\xBB\xBFMine;Reference\r\n猫が好きです。;猫が好きです。\r\n;a b\r\n=a b c;a b d\r\n");
  const auto scored = here.query({"score", "pairs.csv", "--metrics", "rouge-1,rouge-2", "--text-column",
                                  "Mine", "--out", "new/scores.csv"});
  EXPECT_EQ(to_text(scored.at("rows").at(0)), R"({"line":2,"scores":{"rouge-1":1.0,"rouge-2":1.0}})");
  EXPECT_EQ(scored.at("rows").at(1).at("scores").at("rouge-1"), 0);
  EXPECT_EQ(scored.at("summary").at("rouge-2").at("mean"), 0.5);
  EXPECT_EQ(scored.at("empty_texts"), 1);
  here.folder.write("lists.jsonl", R"({"text": "a", "reference": ["a", "b"]})");
  EXPECT_THAT(here.command({"score", "lists.jsonl"}).err, HasSubstr("line 1: this row has a list"));
  EXPECT_THAT(here.read("new/scores.csv"), HasSubstr("4,,'=a b c,a b d,"));

  for (const auto& [bad_arguments, expected_text] : std::vector<std::pair<words, std::string>>{
           {{}, "--text-column"},
           {{"--metrics", "rouge", "--text-column", "Mine"}, "Did you mean"},
           {{"--out", "pairs.csv"}, "being scored"}}) {
    words arguments{"score", "pairs.csv"};
    arguments.insert(arguments.end(), bad_arguments.begin(), bad_arguments.end());
    const auto ended = here.command(arguments);
    EXPECT_THAT(ended, exits(2));
    EXPECT_THAT(ended.err, HasSubstr(expected_text));
  }
}

}  // namespace
}  // namespace understudy::testing
