#include "core/files.hpp"
#include "tests/programs/recommend_setup.hpp"
#include "tests/provider/quirks.hpp"

// Several data sets in one run, the pairs that it compares, and the two papers that need both.
namespace understudy::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;

/// Each user has a word of their own, which starts with `signature`. The ids are the same in every file.
std::string signed_reviews(std::string_view signature, int users) {
  std::string rows = "user,item,time,text\n";
  for (int user = 0; user < users; ++user) {
    for (int item = 0; item < 3; ++item) {
      rows += fmt::format("u{0},i{1},{2},{3}{0} {3}{0} w{4} w{5} w{6}\n", user, item, 1'700'000'000 + item,
                          signature, (user + item) % 5, (2 * user + item) % 7, user * item % 3);
    }
  }
  return rows;
}

/// Copies a signature that starts with "sign", once it has been shown a rejected review.
std::string imitate_after_rejection(const chat_request& request) {
  const auto turns = request.turns();
  const auto start = turns.front().find("sign");
  const auto signature = turns.size() > 3 && start != std::string::npos
                             ? turns.front().substr(start, turns.front().find(' ', start) - start)
                             : "plain";
  const auto hash = seeded_number(0, {request.digest()});
  return fmt::format("{0} {0} w{1} w{2} w{3}", signature, hash % 5, hash / 5 % 7, hash / 35 % 3);
}

process_result run_with_tables(const lab& env, strings arguments) {
  arguments.insert(arguments.begin(), {"run", "experiment.toml", "--out", "out"});
  return env.command(arguments);
}

class data_sets : public ::testing::Test {
protected:
  data_sets() {
    env.folder.write("signed.csv", signed_reviews("sign", 24));
    env.folder.write("other.csv", signed_reviews("mark", 16));
    std::filesystem::copy(source_file("examples/papers/reviews.toml"), env.folder / "experiment.toml");
    env.provider.set_script(script_from(imitate_after_rejection));
  }

  /// The arguments that shrink the paper's experiment, and give it this data.
  static strings small_run(std::string_view data, const strings& more = {}) {
    strings arguments;
    strings settings{"model=lab/model",
                     "reviews.history=2",
                     "reviews.min_words=1",
                     "reviews.tasks=[]",
                     "reviews.metrics=['rouge-l']",
                     "reviews.methods=['baseline','scp','ccp-r']",
                     fmt::format("data={}", data)};
    settings.insert(settings.end(), more.begin(), more.end());
    for (const auto& setting : settings) {
      arguments.insert(arguments.end(), {"--set", setting});
    }
    return arguments;
  }

  process_result estimate(strings arguments) const {
    arguments.insert(arguments.begin(), {"estimate", "experiment.toml"});
    return env.command(arguments);
  }

  static constexpr std::string_view both =
      "{sets={Signed={reviews='signed.csv'},Other={reviews='other.csv'}}}";
  lab env;
};

TEST_F(data_sets, the_reviews_paper_finds_its_claim_only_where_it_is_planted) {
  const auto ended = run_with_tables(env, small_run(both));
  ASSERT_THAT(ended, exits(0));
  EXPECT_THAT(ended.out, ContainsRegex("method +Other +Signed +rouge-l, pooled"));
  EXPECT_THAT(ended.out, ContainsRegex(R"(ccp-r +baseline +-?0\.[0-9]+ +0\.[0-9]+ \* +0\.[0-9]+ \*)"));
  EXPECT_THAT(ended.out, ContainsRegex(R"(reviewers, median +15\.0 +23\.0 +23\.0)"));
  const auto summary = summary_of(env);
  EXPECT_THAT(text_at(summary, "finding"),
              HasSubstr("confirmed for ccp-r over baseline; not confirmed for scp over baseline."));
  EXPECT_EQ(summary.at("comparisons").at(1).at("n"), 40) << "equal ids in two sets are two people";
  EXPECT_NEAR(summary.at("other_reviewers").at("mean"), (24 * 23 + 16 * 15) / 40.0, 1e-9);
  EXPECT_THAT(text_at(summary.at("data_sets").at(0), "finding"),
              HasSubstr("is not confirmed for scp over baseline and ccp-r over baseline."));

  const auto calls = env.provider.chat_requests().size();
  for (const auto& [index, file] : {std::pair{1, "signed.csv"}, {0, "other.csv"}}) {
    ASSERT_THAT(env.run(small_run(fmt::format("{{reviews='{}'}}", file))), exits(0));
    for (const auto* part : {"conditions", "tests", "comparisons", "yardsticks", "other_reviewers"}) {
      EXPECT_EQ(summary.at("data_sets").at(index).at(part), summary_of(env).at(part)) << part;
    }
  }
  EXPECT_EQ(env.provider.chat_requests().size(), calls) << "a run of one set reuses its answers";
}

TEST_F(data_sets, any_pair_can_be_asked_for_in_a_sweep_and_a_restart_changes_nothing) {
  env.folder.write("other.csv", "who" + signed_reviews("mark", 16).substr(4));
  const auto arguments =
      small_run("{sets={Signed={reviews='signed.csv'},Other={reviews='other.csv',columns={user='who'}}}}",
                {"sweep={seed=[1,2]}",
                 "compare=[['baseline','ccp-r'],[{method='ccp-r',seed=2},{method='scp',seed=1}]]"});
  ASSERT_THAT(env.run(arguments), exits(0));
  const auto summary = summary_of(env);
  ASSERT_EQ(summary.at("comparisons").size(), 3);
  EXPECT_EQ(summary.at("comparisons").at(2).at("against"), json({{"method", "scp"}, {"seed", 1}}));
  EXPECT_THAT(
      text_at(summary, "finding"),
      AllOf(HasSubstr("The gain is significant for 1 of 3 pairs; significantly negative for 2 of 3 pairs."),
            Not(HasSubstr("paper"))));
  const auto results = env.read("out/results.jsonl");

  auto limited = arguments;
  limited.insert(limited.end(), {"--set", "cache=false", "--set", "max_calls=50"});
  ASSERT_THAT(env.run(limited), exits(3));
  env.query({"daemon", "stop"});
  const auto run = text_at(entry_with(env.query({"ls"}), {{"state", "paused"}}), "id");
  env.command({"resume", run, "--max-calls", "9999"});
  EXPECT_EQ(final_results(env, run), results);
}

TEST_F(data_sets, mistakes_are_refused_before_any_call) {
  for (const auto& [data, setting, message] : std::vector<std::array<std::string, 3>>{
           {"{sets={A={items='other.csv'}}}", "seed=1", "data.sets.A.reviews is missing"},
           {"{sets={A={reviews='gone.csv'}}}", "seed=1", "data.sets.A.reviews names"},
           {"{sets={A={reviews='other.csv',itms='other.csv'}}}", "seed=1", "Did you mean \"items\""},
           {"{sets={'a/b'={reviews='other.csv'}}}", "seed=1", "no dot or slash"},
           {"{sets={A='other.csv'}}", "seed=1", "data.sets.A"},
           {std::string{both}, "compare=['scp','baseline']", "compare must be up to 100 pairs"},
           {std::string{both}, "compare=[['scp','ccp-b']]",
            "compare names \"ccp-b\", which the run does not"},
           {std::string{both}, "compare=[['scp','scp']]", "names no two conditions"}}) {
    const auto ended = env.run(small_run(data, {setting}));
    EXPECT_THAT(ended, exits(2));
    EXPECT_THAT(ended.err, HasSubstr(message));
  }
  EXPECT_THAT(env.provider.chat_requests(), IsEmpty());
}

TEST_F(data_sets, an_estimate_says_what_effect_the_run_could_detect) {
  EXPECT_THAT(
      estimate(small_run(both)).out,
      HasSubstr("With 40 pairs of scores, the run has an 80% chance of finding a difference of 0.62"));
  EXPECT_THAT(estimate(small_run("{reviews='other.csv'}", {"reviews.users=8"})).out,
              HasSubstr("With only 8 pairs of scores, no difference between conditions can be significant"));
}

TEST(recommendation_paper, finds_its_claim_only_if_it_is_planted) {
  for (const bool is_planted : {true, false}) {
    lab own;
    write_recommend_experiment(own, "", 48);
    own.folder.write("experiment.toml", read_file(source_file("examples/papers/recommend.toml")));
    own.provider.set_script(
        quirky(is_planted ? rank_like_neighbours : keep_given_order,
               [](const auto& request) { return contains(request.turns().front(), "by-u7-"); }));
    const auto ended = run_with_tables(
        own,
        {"--set", "model=lab/model", "--set", "data={sets={A={reviews='reviews.csv'}}}", "--set",
         ("recommend={methods=['llmrank','pure','random','vector'],embedding_model='lab/model',targets=30,"
          "pool=18,history=4,candidates=10,repeats=1,time_cut=false}")});
    ASSERT_THAT(ended, AnyOf(exits(0), exits(4)));
    EXPECT_THAT(ended.out, ContainsRegex("method +A +ndcg@20, pooled"));
    EXPECT_THAT(text_at(summary_of(own), "finding"),
                HasSubstr(fmt::format("gain is {}confirmed for vector over pure and vector over random.",
                                      is_planted ? "" : "not ")));
    EXPECT_THAT(to_text(summary_of(own).at("warnings")), Not(HasSubstr("no neighbour")));
    EXPECT_THAT(own.read("out/qrels.txt"), ::testing::StartsWith("A:u"));
  }
}

TEST(recommendation_paper, a_method_that_finds_few_neighbours_gets_a_warning) {
  lab env;
  write_recommend_experiment(env, "methods = ['llmrank', 'recent-item']\ntargets = 8\npool = 1\nrepeats = 1");
  env.provider.set_script(script_from(keep_given_order));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("recent-item found no neighbour in"));
}

}  // namespace
}  // namespace understudy::testing
