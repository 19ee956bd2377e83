#include <set>

#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(sweep, runs_every_combination_on_the_same_people_and_reuses_an_earlier_run) {
  const lab here;
  here.configure({}, fmt::format("[prices.'lab/other']\n{}", scripted_provider::prices));
  here.write_experiment(4);
  ASSERT_THAT(here.run(), exits(0));
  const auto plain = here.read_lines("out/results.jsonl");

  here.write_experiment(4, "[sweep]\n'reviews.history' = [2, 5]\nmodel = ['lab/model', 'lab/other']");
  EXPECT_EQ(here.query({"estimate", "experiment.toml"}).at("calls"), 24);
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(0));
  EXPECT_EQ(ended.document().at("calls").at("sent"), 24);
  EXPECT_EQ(ended.document().at("units").at("done"), 32);

  std::set<json> held_out;
  for (auto row : here.read_lines("out/results.jsonl")) {
    held_out.insert(row.at("reference"));
    if (row.at("history") == 5 && row.at("model") == "lab/model") {
      row.erase("history");
      row.erase("model");
      EXPECT_THAT(plain, ::testing::Contains(row));
    }
  }
  EXPECT_EQ(held_out.size(), 4);
  const auto shown = here.query({"show", ended.document().at("id"), "u0/scp/model=lab/other,history=2"});
  EXPECT_EQ(shown.at("calls").at(0).at("request").at("messages").size(), 3);
  EXPECT_EQ(shown.at("calls").at(0).at("model"), "lab/other");
  const auto tests = json::parse(here.read("out/summary.json")).at("tests");
  EXPECT_EQ(tests.size(), 3 * 4);
  for (const auto& test : tests) {
    const auto varied = test.at("swept").is_null() ? "method" : text_at(test, "swept");
    auto expected = test.at("condition");
    expected[varied] = json{{"method", "scp"}, {"model", "lab/model"}, {"history", 2}}.at(varied);
    EXPECT_EQ(test.at("against"), expected);
  }
  EXPECT_EQ(ended.document().at("model"), "lab/model, lab/other");
  EXPECT_EQ(
      here.query({"estimate", "experiment.toml", "--set", "model=lab/other", "--set", "reviews.history=3"})
          .at("units"),
      8);
}

TEST(sweep, leaves_out_a_combination_that_makes_no_sense_buys_equal_calls_once_and_resumes) {
  const lab here;
  here.write_experiment(
      2, "methods = ['baseline', 'ccp-r']\n[sweep]\nreviews.turns = [1, 4]\nreviews.negatives = [1, 4]",
      "budget_usd = 1\nmax_calls = 3");
  const auto ended = here.run();
  EXPECT_THAT(ended.err, HasSubstr("Leaving out negatives=4,turns=1"));
  here.query({"daemon", "stop"});
  here.query({"resume", ended.document().at("id"), "--max-calls", "100"});
  EXPECT_EQ(split(trim(final_results(here, ended.document().at("id"))), '\n').size(), 2 * 2 * 3);
  EXPECT_EQ(here.provider.calls(), 2 * (1 + 3));
}

TEST(sweep, goes_through_batches_all_at_once) {
  lab here;
  here.write_experiment(2, "methods = 'scp'\n[sweep]\nseed = [1, 2, 3]");
  here.provider.batches().follow({.held = true});
  const auto id = here.run_detached({"--set", "batch=true"});
  wait_until([&] { return here.query({"status", id}).at("calls").at("in_batches") == 6; });
  here.provider.batches().follow({});
  EXPECT_EQ(final_results(here, id), calm_results(here));
}

TEST(sweep, a_mistake_in_it_is_given_with_its_line) {
  const lab here;
  for (const auto& [line, named] : std::vector<std::pair<std::string, std::string>>{
           {"history = [2]", "These can: model"},
           {"'reviews.users' = [2]", "cannot be swept"},
           {"'reviews.history' = 2", "must be a list"},
           {"'reviews.history' = [2, 2]", "twice"},
           {"'reviews.history' = [2, 0]", "must be a whole number"},
           {"model = ['lab/model', 'lab/unpriced']", "has no price"}}) {
    here.write_experiment(2, "[sweep]\n" + line);
    const auto ended = here.run();
    EXPECT_THAT(ended, exits(2));
    EXPECT_THAT(ended.err, AllOf(HasSubstr("experiment.toml:10"), HasSubstr(named)));
  }
}

TEST(papers, the_reviews_papers_settings_and_each_of_its_sweeps_can_be_estimated) {
  lab here;
  here.environment["UNDERSTUDY_CACHE"] = here.folder / "cache";
  here.folder.write("Video_Games.jsonl.gz", read_file(source_file("examples/reviews/reviews.jsonl")));
  here.folder.write("meta_Video_Games.jsonl.gz", read_file(source_file("examples/reviews/items.jsonl")));
  auto paper = read_file(source_file("examples/papers/reviews.toml"));
  here.folder.write("paper.toml", paper);
  EXPECT_EQ(here.query({"estimate", "paper.toml"}).at("calls"), 10 * (6 + 5));
  for (const auto* line : {"# model = [", "# \"reviews.turns", "# \"reviews.negatives"}) {
    paper.erase(paper.find(line), 2);
  }
  here.folder.write("paper.toml", paper);
  EXPECT_EQ(here.query({"estimate", "paper.toml", "--set", "reviews.users=1"}).at("units"), 7 * 3 * 4);
}

}  // namespace
}  // namespace understudy::testing
