#include <set>

#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(sweep, runs_every_combination_on_the_same_people_and_reuses_an_earlier_run) {
  const lab env;
  env.configure({}, fmt::format("[prices.'lab/other']\n{}", scripted_provider::prices));
  env.write_experiment(4);
  ASSERT_THAT(env.run(), exits(0));
  const auto plain = env.read_lines("out/results.jsonl");

  env.write_experiment(4, "[sweep]\n'reviews.history' = [2, 5]\nmodel = ['lab/model', 'lab/other']");
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 24);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.document().at("calls").at("sent"), 24);
  EXPECT_EQ(result.document().at("units").at("done"), 32);

  std::set<json> held_out;
  for (auto row : env.read_lines("out/results.jsonl")) {
    held_out.insert(row.at("reference"));
    if (row.at("history") == 5 && row.at("model") == "lab/model") {
      row.erase("history");
      row.erase("model");
      EXPECT_THAT(plain, ::testing::Contains(row));
    }
  }
  EXPECT_EQ(held_out.size(), 4);
  const auto shown = env.query({"show", result.document().at("id"), "u0/scp/model=lab/other,history=2"});
  EXPECT_EQ(shown.at("calls").at(0).at("request").at("messages").size(), 3);
  EXPECT_EQ(shown.at("calls").at(0).at("model"), "lab/other");
  const auto tests = summary_of(env).at("tests");
  EXPECT_EQ(tests.size(), 3 * 4);
  for (const auto& test : tests) {
    const auto varied = test.at("swept").is_null() ? "method" : text_at(test, "swept");
    auto expected = test.at("condition");
    expected[varied] = json{{"method", "scp"}, {"model", "lab/model"}, {"history", 2}}.at(varied);
    EXPECT_EQ(test.at("against"), expected);
  }
  EXPECT_EQ(result.document().at("model"), "lab/model, lab/other");
  EXPECT_EQ(
      env.query({"estimate", "experiment.toml", "--set", "model=lab/other", "--set", "reviews.history=3"})
          .at("units"),
      8);
}

TEST(sweep, leaves_out_a_combination_that_makes_no_sense_buys_equal_calls_once_and_resumes) {
  const lab env;
  env.write_experiment(
      2, "methods = ['baseline', 'ccp-r']\n[sweep]\nreviews.turns = [1, 4]\nreviews.negatives = [1, 4]",
      "budget_usd = 1\nmax_calls = 3");
  const auto result = env.run();
  EXPECT_THAT(result.err, HasSubstr("Leaving out negatives=4,turns=1"));
  env.query({"daemon", "stop"});
  env.query({"resume", result.document().at("id"), "--max-calls", "100"});
  EXPECT_EQ(split(trim(final_results(env, result.document().at("id"))), '\n').size(), 2 * 2 * 3);
  EXPECT_EQ(env.provider.calls(), 2 * (1 + 3));
}

TEST(sweep, goes_through_batches_all_at_once) {
  lab env;
  env.write_experiment(2, "methods = 'scp'\n[sweep]\nseed = [1, 2, 3]");
  env.provider.batches().set_rules({.held = true});
  const auto id = env.run_detached({"--set", "batch=true"});
  wait_until([&] { return env.query({"status", id}).at("calls").at("in_batches") == 6; });
  env.provider.batches().set_rules({});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
}

TEST(sweep, a_mistake_in_it_is_given_with_its_line) {
  const lab env;
  for (const auto& [line, expected_error] : std::vector<std::pair<std::string, std::string>>{
           {"history = [2]", "These can: model"},
           {"'reviews.users' = [2]", "cannot be swept"},
           {"'reviews.history' = 2", "must be a list"},
           {"'reviews.history' = [2, 2]", "twice"},
           {"'reviews.history' = [2, 0]", "must be a whole number"},
           {"model = ['lab/model', 'lab/unpriced']", "has no price"}}) {
    env.write_experiment(2, "[sweep]\n" + line);
    const auto result = env.run();
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, AllOf(HasSubstr("experiment.toml:10"), HasSubstr(expected_error)));
  }
}

TEST(papers, the_reviews_papers_settings_and_each_of_its_sweeps_can_be_estimated) {
  lab env;
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  for (const std::string category :
       {"Movies_and_TV", "CDs_and_Vinyl", "Books", "Kindle_Store", "Grocery_and_Gourmet_Food", "Video_Games",
        "Sports_and_Outdoors", "Electronics"}) {
    env.folder.write(category + ".jsonl.gz", read_file(source_file("examples/reviews/reviews.jsonl")));
    env.folder.write("meta_" + category + ".jsonl.gz",
                     read_file(source_file("examples/reviews/items.jsonl")));
  }
  auto paper = read_file(source_file("examples/papers/reviews.toml"));
  env.folder.write("paper.toml", paper);
  // The categories are copies, so they share their calls.
  EXPECT_EQ(env.query({"estimate", "paper.toml"}).at("calls"), 10 * (6 + 5));
  for (const auto* line : {"# model = [", "# \"reviews.turns", "# \"reviews.negatives"}) {
    paper.erase(paper.find(line), 2);
  }
  env.folder.write("paper.toml", paper);
  EXPECT_EQ(env.query({"estimate", "paper.toml", "--set", "reviews.users=1"}).at("units"), 8 * 7 * 3 * 4);
}

}  // namespace
}  // namespace understudy::testing
