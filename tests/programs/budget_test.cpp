#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(budget_run, the_bill_stays_within_a_small_budget_and_uses_most_of_it) {
  lab env;
  env.configure({{"max_in_flight", "256"}});
  // About a hundred calls.
  constexpr double budget = 0.025;
  env.write_experiment(300, "methods = ['baseline', 'scp']", fmt::format("budget_usd = {}", budget));
  env.provider.set_script(answer_after(20ms));

  const auto result = env.run();
  ASSERT_THAT(result, exits(3));
  EXPECT_EQ(result.document().at("reason"), "budget");
  EXPECT_LE(env.provider.bill_usd(), budget);
  EXPECT_GT(env.provider.bill_usd(), 0.8 * budget);
  EXPECT_NEAR(static_cast<double>(env.provider.calls()), 100, 30);
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), env.provider.calls());

  const std::string id = result.document().at("id");
  EXPECT_THAT(env.command({"resume", id, "--budget", "0.001"}), exits(2));
  env.query({"resume", id, "--budget", "5"});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 600);
}

TEST(budget_run, calls_in_flight_reach_their_bound_and_never_pass_it) {
  lab env;
  env.configure({{"max_in_flight", "40"}});
  env.write_experiment(100, "methods = ['baseline', 'scp']");
  const auto call_gate = hold_after(env, 60);
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 100; });
  EXPECT_EQ(env.query({"status", id}).at("calls").at("in_flight"), 40);
  EXPECT_EQ(env.provider.calls(), 100);
  call_gate->open();
  ASSERT_THAT(env.command({"watch", id}), exits(0));
  EXPECT_LT(env.provider.connections(), 100);
}

TEST(budget_run, a_reply_without_usage_is_charged_at_its_bound) {
  lab env;
  env.write_experiment(20, "methods = 'baseline'", "budget_usd = 0.005");
  env.provider.set_script([](const received_call& call) {
    auto reply = default_reply(call.request);
    reply.reports_usage = false;
    call.answer(reply);
  });
  const auto result = env.run();
  ASSERT_THAT(result, exits(3));
  EXPECT_EQ(result.document().at("spent_usd"), 0);
  expect_bill_matches_accounting(env, result.document());
}

TEST(budget_run, max_calls_bounds_a_run) {
  const lab env;
  env.write_experiment(10, "methods = 'baseline'", "budget_usd = 1\nmax_calls = 4");
  const auto result = env.run();
  ASSERT_THAT(result, exits(3));
  EXPECT_EQ(env.provider.calls(), 4);

  const auto continued = env.run({"--set", "max_calls=10"});
  EXPECT_THAT(continued, exits(0));
  EXPECT_EQ(continued.document().at("id"), result.document().at("id"));
}

TEST(budget_run, a_limit_from_resume_stands_until_the_file_changes_it) {
  const lab env;
  env.write_experiment(40, "methods = 'baseline'", "budget_usd = 50\nmax_calls = 2");
  const std::string id = env.run().document().at("id");
  env.query({"resume", id, "--budget", "0.004", "--max-calls", "100"});
  EXPECT_EQ(env.run().document().at("budget_usd"), 0.004);
  EXPECT_THAT(env.run({"--set", "budget_usd=1"}), exits(0));
}

TEST(budget_run, the_daily_cap_covers_all_runs_and_outlasts_them_and_the_daemon) {
  const lab env;
  env.configure({}, "[budget]\nusd_per_day = 0.005");
  env.write_experiment(40, "methods = 'baseline'");
  const auto first = env.run();
  ASSERT_THAT(first, exits(3));
  EXPECT_THAT(text_at(first.document(), "message"), HasSubstr("usd_per_day"));

  env.query({"rm", first.document().at("id")});
  env.query({"daemon", "stop"});
  EXPECT_THAT(env.run({"--set", "seed=2"}), exits(3));
  EXPECT_LE(env.provider.bill_usd(), 0.005);
}

}  // namespace
}  // namespace understudy::testing
