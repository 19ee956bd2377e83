#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(budget_run, the_bill_stays_within_a_small_budget_and_uses_most_of_it) {
  lab here;
  here.configure({{"max_in_flight", "256"}});
  // About a hundred calls.
  constexpr double budget = 0.025;
  here.write_experiment(300, "methods = ['baseline', 'scp']", fmt::format("budget_usd = {}", budget));
  here.provider.follow(answer_after(20ms));

  const auto ended = here.run();
  ASSERT_THAT(ended, exits(3));
  EXPECT_EQ(ended.document().at("reason"), "budget");
  EXPECT_LE(here.provider.bill_usd(), budget);
  EXPECT_GT(here.provider.bill_usd(), 0.8 * budget);
  EXPECT_NEAR(static_cast<double>(here.provider.calls()), 100, 30);
  EXPECT_EQ(here.read_lines("out/results.jsonl").size(), here.provider.calls());

  const std::string id = ended.document().at("id");
  EXPECT_THAT(here.command({"resume", id, "--budget", "0.001"}), exits(2));
  here.query({"resume", id, "--budget", "5"});
  EXPECT_EQ(final_results(here, id), calm_results(here));
  EXPECT_EQ(here.provider.calls(), 600);
}

TEST(budget_run, calls_in_flight_reach_their_bound_and_never_pass_it) {
  lab here;
  here.configure({{"max_in_flight", "40"}});
  here.write_experiment(100, "methods = ['baseline', 'scp']");
  const auto held = hold_after(here, 60);
  const auto id = here.run_detached();
  wait_until([&] { return here.provider.calls() == 100; });
  EXPECT_EQ(here.query({"status", id}).at("calls").at("in_flight"), 40);
  EXPECT_EQ(here.provider.calls(), 100);
  held->open();
  ASSERT_THAT(here.command({"watch", id}), exits(0));
  EXPECT_LT(here.provider.connections(), 100);
}

TEST(budget_run, a_reply_without_usage_is_charged_at_its_bound) {
  lab here;
  here.write_experiment(20, "methods = 'baseline'", "budget_usd = 0.005");
  here.provider.follow([](const received_call& call) {
    auto reply = usual_reply(call.asked);
    reply.reports_usage = false;
    call.answer(reply);
  });
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(3));
  EXPECT_EQ(ended.document().at("spent_usd"), 0);
  expect_bill_within_account(here, ended.document());
}

TEST(budget_run, max_calls_bounds_a_run) {
  const lab here;
  here.write_experiment(10, "methods = 'baseline'", "budget_usd = 1\nmax_calls = 4");
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(3));
  EXPECT_EQ(here.provider.calls(), 4);

  const auto continued = here.run({"--set", "max_calls=10"});
  EXPECT_THAT(continued, exits(0));
  EXPECT_EQ(continued.document().at("id"), ended.document().at("id"));
}

TEST(budget_run, a_limit_from_resume_stands_until_the_file_changes_it) {
  const lab here;
  here.write_experiment(40, "methods = 'baseline'", "budget_usd = 50\nmax_calls = 2");
  const std::string id = here.run().document().at("id");
  here.query({"resume", id, "--budget", "0.004", "--max-calls", "100"});
  EXPECT_EQ(here.run().document().at("budget_usd"), 0.004);
  EXPECT_THAT(here.run({"--set", "budget_usd=1"}), exits(0));
}

TEST(budget_run, the_daily_cap_covers_all_runs_and_outlasts_them_and_the_daemon) {
  const lab here;
  here.configure({}, "[budget]\nusd_per_day = 0.005");
  here.write_experiment(40, "methods = 'baseline'");
  const auto first = here.run();
  ASSERT_THAT(first, exits(3));
  EXPECT_THAT(text_at(first.document(), "message"), HasSubstr("usd_per_day"));

  here.query({"rm", first.document().at("id")});
  here.query({"daemon", "stop"});
  EXPECT_THAT(here.run({"--set", "seed=2"}), exits(3));
  EXPECT_LE(here.provider.bill_usd(), 0.005);
}

}  // namespace
}  // namespace understudy::testing
