#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view whole_paper =
    "methods = ['baseline', 'scp', 'ccp-r', 'ccp-r-worst', 'ccp-b', 'ccp-b-worst', 'ccp-g', 'ccp-g-best']\n"
    "history = 3\ncandidates = 2\nclosest_by = 'bertscore'\nmax_other_reviews = 6\n"
    "metrics = ['bertscore', 'rouge-2', 'cosine']\ntasks = ['linkage', 'sentiment']\n";

TEST(evaluators, all_eight_methods_run_with_both_tasks_and_score_as_the_score_command_does) {
  lab env;
  env.write_experiment(3, install_tiny_encoder(env) + std::string{whole_paper});
  const auto estimate = env.query({"estimate", "experiment.toml"});
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 3 * (6 + 3 + 5));
  EXPECT_EQ(estimate.at("calls"), env.provider.calls());
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 0);

  lab fresh;
  install_tiny_encoder(fresh);
  const auto scores =
      fresh
          .query({"score", env.folder / "out/results.csv", "--metrics", "bertscore,rouge-2,cosine",
                  "--bertscore-model", "tiny", "--bertscore-layer", "2", "--embedding-model", "local/tiny"})
          .at("rows");
  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(scores.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [metric, score] : scores.at(i).at("scores").items()) {
      EXPECT_EQ(rows[i].at("scores").at(metric), score) << metric;
    }
    EXPECT_EQ(rows[i].at("ranked"), 7);
    EXPECT_EQ(rows[i].at("rank") == 1,
              rows[i].at("scores").at("bertscore") > rows[i].at("yardsticks").at("bertscore").at("max"));
  }

  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("tests").size(), 7 * 5);
  EXPECT_DOUBLE_EQ(summary.at("yardsticks").at("hit@5").at("chance"), 5.0 / 7);
  double cost = 0;
  for (const auto& condition : summary.at("conditions")) {
    EXPECT_TRUE(condition.at("labels").at("sentiment").contains("kl"));
    cost += condition.at("cost_usd").get<double>();
  }
  EXPECT_NEAR(cost, env.provider.bill_usd(), rounding);
}

TEST(evaluators, a_run_goes_on_with_its_models_after_a_kill_but_not_with_other_weights) {
  lab env;
  env.write_experiment(
      2, install_tiny_encoder(env) + "methods = 'ccp-b'\nmetrics = 'bertscore'\nmax_other_reviews = 3");
  const auto call_gate = hold_after(env, 0);
  auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  const auto restart = [&] {
    daemon->kill();
    daemon = env.start_daemon();
  };
  wait_until([&] { return env.provider.calls() == 2; });
  restart();
  wait_until([&] { return env.provider.calls() == 4; });

  models::write_files(env.folder, "tiny", encoders::tiny_encoder{"distilbert"}.files());
  restart();
  call_gate->open();
  EXPECT_EQ(env.query({"status", id}).at("state"), "paused");
  EXPECT_THAT(env.command({"resume", id}).err, HasSubstr("have changed"));
}

TEST(evaluators, a_model_that_is_missing_or_damaged_is_named_before_any_call) {
  lab env;
  env.write_experiment(1, install_tiny_encoder(env) + "metrics = 'bertscore'");
  const auto error_with = [&](const strings& more) {
    const auto result = env.run(more);
    EXPECT_THAT(result, exits(2));
    return result.err;
  };
  EXPECT_THAT(error_with({"--set", "reviews.bertscore_model=./absent"}),
              AllOf(HasSubstr("absent"), HasSubstr("bertscore_model")));
  env.folder.write("tiny/model.safetensors",
                   read_file(env.folder / "tiny/model.safetensors").substr(0, 3000));
  EXPECT_THAT(error_with({}), HasSubstr("model.safetensors"));
  EXPECT_EQ(env.provider.connections(), 0);
}

TEST(score_command, scores_any_script_and_empty_texts_in_the_files_order) {
  const lab env;
  env.folder.write("pairs.csv",
                   "\xEF\xBB\xBFMine;Reference\r\n猫が好きです。;猫が好きです。\r\n;a b\r\n=a b c;a b d\r\n");
  const auto scores = env.query({"score", "pairs.csv", "--metrics", "rouge-1,rouge-2", "--text-column",
                                 "Mine", "--out", "new/scores.csv"});
  EXPECT_EQ(to_text(scores.at("rows").at(0)), R"({"line":2,"scores":{"rouge-1":1.0,"rouge-2":1.0}})");
  EXPECT_EQ(scores.at("rows").at(1).at("scores").at("rouge-1"), 0);
  EXPECT_EQ(scores.at("summary").at("rouge-2").at("mean"), 0.5);
  EXPECT_EQ(scores.at("empty_texts"), 1);
  env.folder.write("lists.jsonl", R"({"text": "a", "reference": ["a", "b"]})");
  EXPECT_THAT(env.command({"score", "lists.jsonl"}).err, HasSubstr("line 1: this row has a list"));
  EXPECT_THAT(env.read("new/scores.csv"), HasSubstr("4,,'=a b c,a b d,"));

  for (const auto& [bad_arguments, expected_text] : std::vector<std::pair<strings, std::string>>{
           {{}, "--text-column"},
           {{"--metrics", "rouge", "--text-column", "Mine"}, "Did you mean"},
           {{"--out", "pairs.csv"}, "being scored"}}) {
    strings arguments{"score", "pairs.csv"};
    arguments.insert(arguments.end(), bad_arguments.begin(), bad_arguments.end());
    const auto result = env.command(arguments);
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, HasSubstr(expected_text));
  }
}

}  // namespace
}  // namespace understudy::testing
