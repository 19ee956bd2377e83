// The evolve study's search: parents, islands, early dropping, and extending and projecting a long run.

#include "tests/programs/evolve_setup.hpp"

namespace understudy::testing {
namespace {

/// The teacher writes a new prompt every time, and each prompt gets its own share of the rows right.
void prompts_of_random_worth(const received_call& call) {
  const auto turns = call.request.turns();
  if (is_for_teacher(call.request)) {
    send_text(call,
              fmt::format("Rule {}.", seeded_number(call.request.body.value("seed", 0), {turns.front()})));
    return;
  }
  const bool is_right =
      seeded_number(0, {call.request.digest()}) % 100 < seeded_number(0, {turns.front()}) % 60;
  send_text(call, std::to_string(is_right ? colour_in(turns.back()) + 2 : 1));
}

std::string lineage_and_results(const lab& env) {
  return env.read("out/generations.jsonl") + env.read("out/results.jsonl") + env.read("out/comparison.jsonl");
}

TEST(evolve_search, a_pilots_quote_allows_for_winning_prompts_that_are_far_longer_than_any_answer) {
  for (int seed = 1; seed <= 3; ++seed) {
    lab env;
    write_evolve_experiment(env, "start = 'Sort.'\ngenerations = 6",
                            fmt::format("budget_usd = 9\nseed = {}", seed));
    env.provider.set_script([](const received_call& call) {
      const auto& request = call.request;
      send_text(call, is_for_teacher(request) ? teacher_reply(request) + join(strings(60, "\nTake care."), "")
                                              : task_reply(request));
    });
    const auto quote = env.query({"estimate", "--pilot", "30"}).at("cost_usd");
    const auto spent = env.run().document().at("spent_usd");
    EXPECT_LE(quote.at("low"), spent);
    EXPECT_GE(quote.at("high"), spent);
  }
}

TEST(evolve_search, a_pilots_quote_allows_for_prompts_that_grow_with_each_rewrite) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort.'\ngenerations = 6\nchildren = 4\nselection = 'latest'");
  env.provider.set_script([](const received_call& call) {
    const auto& request = call.request;
    const auto text = request.turns().front();
    const auto generation = 1 + (contains(text, "Version ") ? text.at(text.find("Version ") + 8) - '0' : 0);
    send_text(call, is_for_teacher(request) ? fmt::format("Version {}, {}.{}", generation, request.digest(),
                                                          join(strings(30UL * generation, " Take care."), ""))
                                            : task_reply(request));
  });
  const auto quote = env.query({"estimate", "--pilot", "30"}).at("cost_usd");
  const auto spent = env.run().document().at("spent_usd");
  EXPECT_GT(spent, 1.5 * quote.at("low").get<double>());
  EXPECT_GE(quote.at("high"), spent);
}

TEST(evolve_search, shows_the_teacher_each_of_three_parents) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort.'\nparents = 3\ncrossover = 1\ngenerations = 5",
                          "budget_usd = 9", 15);
  env.provider.set_script(prompts_of_random_worth);
  ASSERT_THAT(env.run(), exits(0));
  std::map<std::string, std::string> prompts;
  const auto lineage = env.read_lines("out/generations.jsonl");
  for (const auto& row : lineage) {
    prompts[text_at(row, "id")] = text_at(row, "prompt");
  }
  const std::set<std::string> parents = lineage.back().at("parents");
  ASSERT_EQ(parents.size(), 3);
  auto requests = env.provider.chat_requests();
  std::erase_if(requests, [](const auto& request) { return !is_for_teacher(request); });
  for (const auto& parent : parents) {
    EXPECT_THAT(requests.back().turns().front(), HasSubstr("<instructions>\n" + prompts.at(parent)));
  }
}

TEST(evolve_search, islands_exchange_their_best_alike_at_any_concurrency_and_after_kills) {
  const auto* study =
      "start = 'Sort.'\nislands = 3\nmigration_interval = 2\ngenerations = 7\nminibatch = 3\n"
      "validation = 14\ntest = 3";
  lab reference;
  reference.configure({{"max_in_flight", "1"}});
  write_evolve_experiment(reference, study);
  reference.provider.set_script(prompts_of_random_worth);
  const auto estimate = reference.query({"estimate", "experiment.toml"});
  const auto status = reference.run().document();
  EXPECT_EQ(status.at("units").at("done"), estimate.at("units"));
  EXPECT_LE(status.at("calls").at("sent"), estimate.at("calls"));

  std::size_t children_of_migrants = 0;
  json best{{"fitness", -1}};
  for (const auto& row : reference.read_lines("out/generations.jsonl")) {
    if (row.at("generation") > 0 &&
        !row.at("parents").at(0).get<std::string>().ends_with(text_at(row, "island"))) {
      EXPECT_GT(row.at("generation"), 2);
      ++children_of_migrants;
    }
    best = row.at("fitness").is_number() && row.at("fitness") > best.at("fitness") ? row : best;
  }
  EXPECT_GT(children_of_migrants, 0);
  EXPECT_EQ(summary_of(reference).at("evolution").at(0).at("best").at("id"), best.at("id"));
  EXPECT_THAT(to_text(reference.query({"show", status.at("id"), "winner/0000001"})),
              HasSubstr(text_at(best, "prompt")));

  lab env;
  write_evolve_experiment(env, study);
  const auto call_limit = std::make_shared<std::atomic<std::size_t>>(0);
  env.provider.set_script([call_limit](const received_call& call) {
    wait_until([&] { return call.number < *call_limit; });
    prompts_of_random_worth(call);
  });
  auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  for (const std::size_t quarter : {1, 2, 3}) {
    const auto kill_at = reference.provider.calls() * quarter / 4;
    *call_limit = kill_at;
    wait_until([&] { return env.provider.calls() >= kill_at; });
    daemon->kill();
    daemon = env.start_daemon();
  }
  *call_limit = SIZE_MAX;
  final_results(env, id);
  EXPECT_EQ(lineage_and_results(env), lineage_and_results(reference));
}

TEST(evolve_search, stops_a_hopeless_child_early_and_scores_a_good_one_in_full) {
  for (const std::size_t per_call : {1, 4}) {
    lab env;
    write_evolve_experiment(
        env,
        fmt::format("start = '{}{}'\ngenerations = 2\nvalidation = 42\ntrain = 12\nquestions_per_call = {}",
                    rule_for(0, 2), rule_for(1, 3), per_call));
    const auto rewrites = std::make_shared<std::atomic<int>>(0);
    env.provider.set_script([rewrites](const received_call& call) {
      is_for_teacher(call.request) && ++*rewrites == 1 ? send_text(call, "Guess.") : evolve_models(call);
    });
    ASSERT_THAT(env.run(), exits(0));
    const auto lineage = env.read_lines("out/generations.jsonl");
    EXPECT_EQ(lineage.at(1).at("fate"), "stopped");
    EXPECT_EQ(lineage.at(1).at("prompt"), "Guess.");
    EXPECT_EQ(lineage.at(1).at("stopped_after"), per_call == 1 ? 10 : 12);
    EXPECT_EQ(lineage.at(1).at("calls").get<int>() - lineage.at(0).at("calls").get<int>(),
              per_call == 1 ? 11 : 4);
    EXPECT_EQ(lineage.at(2).at("scores").at("validation").at("lcs"), 1);
    EXPECT_EQ(lineage.at(2).at("scores").at("train").at("lcs"), 1);

    // Scoring in stages makes the same calls as scoring at once, so only the rest of the stopped child's are
    // new.
    *rewrites = 2;
    EXPECT_EQ(env.run({"--set", "evolve.early_drop=0"}).document().at("calls").at("sent"),
              per_call == 1 ? 32 + 12 : 8 + 3);
  }
}

TEST(evolve_search, more_generations_extend_a_run_in_place_whether_it_is_done_paused_or_running) {
  const auto* study =
      "start = 'Sort.'\ngenerations = 1\nminibatch = 3\nvalidation = 6\ntest = 4\n[sweep]\n"
      "'evolve.islands' = [1, 2]";
  lab env;
  write_evolve_experiment(env, study);
  env.provider.set_script(prompts_of_random_worth);
  const auto id = text_at(env.run().document(), "id");
  EXPECT_THAT(env.run({"--set", "evolve.generations=2", "--set", "budget_usd=0.000001"}).err,
              HasSubstr("covers the whole run"));
  EXPECT_EQ(env.query({"status", id}).at("state"), "done");

  const auto call_limit = fmt::format("max_calls={}", env.provider.calls() + 2);
  ASSERT_THAT(env.run({"--set", "evolve.generations=3", "--set", call_limit}), exits(3));
  EXPECT_THAT(env.read("out/results.jsonl"), IsEmpty()) << "The earlier winner's test is out of date.";
  const auto call_gate = std::make_shared<gate>();
  env.provider.set_script([call_gate](const received_call& call) {
    call_gate->wait();
    prompts_of_random_worth(call);
  });
  const auto calls_before = env.provider.calls();
  EXPECT_EQ(env.run_detached({"--set", "evolve.generations=5"}), id);
  wait_until([&] { return env.provider.calls() > calls_before; });
  EXPECT_EQ(env.run_detached({"--set", "evolve.generations=7"}), id);
  call_gate->open();
  env.query({"daemon", "stop"});
  final_results(env, id);
  const auto status = env.query({"status", id});
  EXPECT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(env.query({"ls"}).size(), 1);
  expect_bill_matches_accounting(env, status);

  lab reference;
  write_evolve_experiment(reference, study);
  reference.provider.set_script(prompts_of_random_worth);
  ASSERT_THAT(reference.run({"--set", "evolve.generations=7"}), exits(0));
  EXPECT_EQ(lineage_and_results(env), lineage_and_results(reference));
  EXPECT_LE(env.provider.calls(), reference.provider.calls() + 8)
      << "Only the earlier winners' tests are extra.";

  EXPECT_NE(env.run({"--set", "evolve.generations=6"}).document().at("id"), id);
  EXPECT_NE(env.run({"--set", "evolve.generations=8", "--set", "evolve.test=3"}).document().at("id"), id);
}

TEST(evolve_search, a_run_that_is_extended_at_its_limit_keeps_its_generations) {
  lab env;
  write_evolve_experiment(env, "start = 'Sort.'\ngenerations = 9\nminibatch = 3\nvalidation = 6\ntest = 4",
                          "budget_usd = 100\nmax_calls = 45");
  env.provider.set_script(prompts_of_random_worth);
  ASSERT_THAT(env.run(), exits(3));
  const auto lineage = env.read_lines("out/generations.jsonl");
  ASSERT_GT(lineage.size(), 2);
  ASSERT_THAT(env.run({"--set", "evolve.generations=20"}), exits(3));
  EXPECT_EQ(env.read_lines("out/generations.jsonl"), lineage);
}

class each_search : public ::testing::TestWithParam<const char*> {};

TEST_P(each_search, is_projected_near_its_final_cost_from_a_third_of_the_way) {
  lab env;
  write_evolve_experiment(
      env, fmt::format("start = 'Sort.'\ngenerations = 45\nminibatch = 3\ntest = 10\n{}", GetParam()),
      "budget_usd = 100\nmax_calls = 250");
  env.provider.set_script(prompts_of_random_worth);
  const auto early = env.run().document();
  ASSERT_EQ(early.at("state"), "paused");
  ASSERT_THAT(env.run({"--set", "max_calls=9999"}), exits(0));
  EXPECT_LT(early.at("spent_usd"), 0.6 * env.provider.bill_usd());
  EXPECT_NEAR(early.at("projected_usd"), env.provider.bill_usd(), 0.25 * env.provider.bill_usd());
}

INSTANTIATE_TEST_SUITE_P(evolve, each_search,
                         ::testing::Values("validation = 30", "algorithm = 'pareto'\nvalidation = 30"));

}  // namespace
}  // namespace understudy::testing
