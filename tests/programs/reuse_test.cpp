// When a stored answer is the right one, and what is never bought twice.

#include <csignal>

#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

int calls_sent_by(const process_result& result) {
  return result.document().at("calls").at("sent");
}

TEST(reuse, a_rule_that_changes_what_is_sent_buys_new_answers_and_keeps_the_old_ones) {
  const lab env;
  env.write_experiment(2, "", "budget_usd = 1\ntemperature = 0.5");
  EXPECT_EQ(calls_sent_by(env.run()), 4);
  for (const auto* rule : {"temperature = 'refused'", "default_effort = 'low'"}) {
    env.configure({}, fmt::format("[models.'lab/model']\n{}", rule));
    EXPECT_EQ(env.query({"estimate"}).at("calls"), 4);
    EXPECT_EQ(calls_sent_by(env.run()), 4) << rule;
    EXPECT_EQ(calls_sent_by(env.run()), 0) << rule;
  }
  env.configure({}, "[models.'lab/model']\noutput_cap = 'max_completion_tokens'");
  EXPECT_EQ(calls_sent_by(env.run()), 0);
}

TEST(reuse, a_provider_at_another_address_stops_before_spending_until_the_user_says_that_it_has_moved) {
  const lab env;
  const scripted_provider other{env.certificate};
  env.write_experiment(4);
  const auto paused = text_at(env.run({"--set", "max_calls=3"}).document(), "id");

  env.configure({{"base_url", to_text(other.base_url())}});
  for (const auto& command : std::vector<strings>{{"resume", paused, "--max-calls", "99"},
                                                  {"run"},
                                                  {"run", "--set", "significance=0.1"},
                                                  {"estimate"}}) {
    const auto refused = env.command(command);
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("base_url"), HasSubstr("moved_from = \"" + env.provider.base_url())));
  }
  EXPECT_EQ(other.calls(), 0);
  EXPECT_EQ(calls_sent_by(env.run({"--set", "cache=false"})), 8);

  env.configure({{"base_url", to_text(other.base_url())}, {"moved_from", to_text(env.provider.base_url())}});
  EXPECT_THAT(env.run(), exits(0));
  EXPECT_EQ(other.calls(), 8 + 5);
}

TEST(reuse, a_run_pauses_at_another_servers_answer_that_its_dry_run_did_not_meet) {
  const lab env;
  const scripted_provider other{env.certificate};
  env.write_experiment(4, "methods = 'scp'");
  ASSERT_THAT(env.run({"--set", "significance=0.1", "--set", "max_calls=0"}), exits(3));
  ASSERT_THAT(env.run(), exits(0));

  env.configure({{"base_url", to_text(other.base_url())}});
  const auto status = env.run({"--set", "significance=0.1"}).document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("moved_from"));

  env.configure({{"base_url", to_text(other.base_url())}, {"moved_from", to_text(env.provider.base_url())}});
  EXPECT_THAT(env.run({"--set", "significance=0.1"}), exits(0));
  EXPECT_EQ(other.calls(), 0);
}

TEST(reuse, an_answer_to_a_prompt_that_was_cut_is_neither_used_nor_kept) {
  lab env;
  env.write_experiment(2, "methods = 'scp'");
  env.provider.set_script([](const received_call& call) {
    auto reply = default_reply(call.request);
    reply.usage.input = 64;
    reply.more_fields["system_fingerprint"] = "fp_ollama";
    call.answer(reply);
  });
  const auto status = env.run().document();
  EXPECT_EQ(status.at("units").at("failed"), 2);
  EXPECT_THAT(to_text(summary_of(env).at("failures")), HasSubstr("longer context"));
  expect_bill_matches_accounting(env, status);

  env.provider.set_script([](const received_call& call) { call.answer(); });
  EXPECT_EQ(calls_sent_by(env.run()), 2);
}

TEST(reuse, queued_calls_wait_for_a_batch_that_has_since_taken_them) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  env.write_experiment(10);
  const auto call_gate = hold_after(env, 0);
  env.provider.batches().set_rules({.held = true});
  const auto plain = env.run_detached();
  wait_until([&] { return env.provider.calls() == 4; });
  const auto batched = env.run_detached({"--set", "batch=true"});
  wait_until([&] { return env.provider.batches().calls_submitted() == 16; });
  call_gate->open();
  wait_until([&] { return env.query({"status", plain}).at("units").at("done") >= 4; });
  env.provider.batches().set_rules({});
  final_results(env, plain);
  final_results(env, batched);
  EXPECT_EQ(env.provider.calls() + env.provider.batches().calls_submitted(), 20);
}

TEST(reuse, a_run_that_is_out_of_money_finishes_once_its_answers_are_stored) {
  const lab env;
  env.write_experiment(5, "", "budget_usd = 0.00001");
  const auto paused = env.run().document();
  ASSERT_EQ(paused.at("reason"), "budget");
  ASSERT_THAT(env.run({"--set", "significance=0.1", "--set", "budget_usd=1"}), exits(0));
  env.query({"resume", paused.at("id")});
  EXPECT_THAT(env.command({"watch", paused.at("id")}), exits(0));
}

TEST(reuse, a_removed_runs_batch_is_still_settled_after_a_restart) {
  lab env;
  env.write_experiment(3);
  env.provider.batches().set_rules({.held = true});
  auto daemon = env.start_daemon();
  const auto id = env.run_detached({"--set", "batch=true"});
  wait_until([&] { return env.provider.requests().size() > 2; });
  env.provider.intercept([](const auto&, auto& exchange, const auto&) { exchange.respond({503}); });
  env.query({"pause", id});
  env.query({"rm", id});
  daemon->kill();

  env.provider.batches().set_rules({});
  env.provider.intercept([](const auto&, auto& exchange, const auto& handle) { exchange.respond(handle()); });
  daemon = env.start_daemon();
  wait_until([&] { return env.query({"estimate"}).at("reused_calls") == 6; });
}

TEST(reuse, few_file_descriptors_slow_a_run_and_lose_no_answer) {
  lab env;
  env.configure({{"max_in_flight", "1000"}});
  env.write_experiment(400);
  env.provider.set_script(answer_after(300ms));
  const running_command daemon{
      with_launcher({"prlimit", "--nofile=256:256"}, env.options_for("understudyd", {}))};
  wait_until([&] { return contains(daemon.stderr_so_far(), "is listening"); });
  EXPECT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 800);
  env.command({"daemon", "stop"});
}

}  // namespace
}  // namespace understudy::testing
