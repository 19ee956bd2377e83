// When a stored answer is the right one, and what is never bought twice.

#include <csignal>

#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

int calls_sent_by(const outcome& ended) {
  return ended.document().at("calls").at("sent");
}

TEST(reuse, a_rule_that_changes_what_is_sent_buys_new_answers_and_keeps_the_old_ones) {
  const lab here;
  here.write_experiment(2, "", "budget_usd = 1\ntemperature = 0.5");
  EXPECT_EQ(calls_sent_by(here.run()), 4);
  for (const auto* rule : {"temperature = 'refused'", "default_effort = 'low'"}) {
    here.configure({}, fmt::format("[models.'lab/model']\n{}", rule));
    EXPECT_EQ(here.query({"estimate"}).at("calls"), 4);
    EXPECT_EQ(calls_sent_by(here.run()), 4) << rule;
    EXPECT_EQ(calls_sent_by(here.run()), 0) << rule;
  }
  here.configure({}, "[models.'lab/model']\noutput_cap = 'max_completion_tokens'");
  EXPECT_EQ(calls_sent_by(here.run()), 0);
}

TEST(reuse, a_provider_at_another_address_stops_before_spending_until_the_user_says_that_it_has_moved) {
  const lab here;
  const scripted_provider other{here.certificate};
  here.write_experiment(4);
  const auto paused = text_at(here.run({"--set", "max_calls=3"}).document(), "id");

  here.configure({{"base_url", to_text(other.base_url())}});
  for (const auto& command : std::vector<words>{{"resume", paused, "--max-calls", "99"},
                                                {"run"},
                                                {"run", "--set", "significance=0.1"},
                                                {"estimate"}}) {
    const auto refused = here.command(command);
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("base_url"), HasSubstr("moved_from = \"" + here.provider.base_url())));
  }
  EXPECT_EQ(other.calls(), 0);
  EXPECT_EQ(calls_sent_by(here.run({"--set", "cache=false"})), 8);

  here.configure(
      {{"base_url", to_text(other.base_url())}, {"moved_from", to_text(here.provider.base_url())}});
  EXPECT_THAT(here.run(), exits(0));
  EXPECT_EQ(other.calls(), 8 + 5);
}

TEST(reuse, a_run_pauses_at_another_servers_answer_that_its_dry_run_did_not_meet) {
  const lab here;
  const scripted_provider other{here.certificate};
  here.write_experiment(4, "methods = 'scp'");
  ASSERT_THAT(here.run({"--set", "significance=0.1", "--set", "max_calls=0"}), exits(3));
  ASSERT_THAT(here.run(), exits(0));

  here.configure({{"base_url", to_text(other.base_url())}});
  const auto status = here.run({"--set", "significance=0.1"}).document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("moved_from"));

  here.configure(
      {{"base_url", to_text(other.base_url())}, {"moved_from", to_text(here.provider.base_url())}});
  EXPECT_THAT(here.run({"--set", "significance=0.1"}), exits(0));
  EXPECT_EQ(other.calls(), 0);
}

TEST(reuse, an_answer_to_a_prompt_that_was_cut_is_neither_used_nor_kept) {
  lab here;
  here.write_experiment(2, "methods = 'scp'");
  here.provider.follow([](const received_call& call) {
    auto reply = usual_reply(call.asked);
    reply.usage.input = 64;
    reply.more_fields["system_fingerprint"] = "fp_ollama";
    call.answer(reply);
  });
  const auto status = here.run().document();
  EXPECT_EQ(status.at("units").at("failed"), 2);
  EXPECT_THAT(to_text(summary_of(here).at("failures")), HasSubstr("longer context"));
  expect_bill_within_account(here, status);

  here.provider.follow([](const received_call& call) { call.answer(); });
  EXPECT_EQ(calls_sent_by(here.run()), 2);
}

TEST(reuse, queued_calls_wait_for_a_batch_that_has_since_taken_them) {
  lab here;
  here.configure({{"max_in_flight", "4"}});
  here.write_experiment(10);
  const auto held = hold_after(here, 0);
  here.provider.batches().follow({.held = true});
  const auto plain = here.run_detached();
  wait_until([&] { return here.provider.calls() == 4; });
  const auto batched = here.run_detached({"--set", "batch=true"});
  const auto calls_submitted = [&] {
    std::size_t count = 0;
    for (const auto& batch : here.provider.batches().submitted()) {
      count += batch.size();
    }
    return count;
  };
  wait_until([&] { return calls_submitted() == 16; });
  held->open();
  wait_until([&] { return here.query({"status", plain}).at("units").at("done") >= 4; });
  here.provider.batches().follow({});
  final_results(here, plain);
  final_results(here, batched);
  EXPECT_EQ(here.provider.calls() + calls_submitted(), 20);
}

TEST(reuse, a_run_that_is_out_of_money_finishes_once_its_answers_are_stored) {
  const lab here;
  here.write_experiment(5, "", "budget_usd = 0.00001");
  const auto paused = here.run().document();
  ASSERT_EQ(paused.at("reason"), "budget");
  ASSERT_THAT(here.run({"--set", "significance=0.1", "--set", "budget_usd=1"}), exits(0));
  here.query({"resume", paused.at("id")});
  EXPECT_THAT(here.command({"watch", paused.at("id")}), exits(0));
}

TEST(reuse, a_removed_runs_batch_is_still_settled_after_a_restart) {
  lab here;
  here.write_experiment(3);
  here.provider.batches().follow({.held = true});
  auto daemon = here.start_daemon();
  const auto id = here.run_detached({"--set", "batch=true"});
  wait_until([&] { return here.provider.requests().size() > 2; });
  here.provider.intercept([](const auto&, auto& wire, const auto&) { wire.respond({503}); });
  here.query({"pause", id});
  here.query({"rm", id});
  daemon->signal(SIGKILL);
  daemon->finish();

  here.provider.batches().follow({});
  here.provider.intercept([](const auto&, auto& wire, const auto& handle) { wire.respond(handle()); });
  daemon = here.start_daemon();
  wait_until([&] { return here.query({"estimate"}).at("reused_calls") == 6; });
}

TEST(reuse, few_file_descriptors_slow_a_run_and_lose_no_answer) {
  lab here;
  here.configure({{"max_in_flight", "1000"}});
  here.write_experiment(400);
  here.provider.follow(answer_after(300ms));
  const running_command daemon{through({"prlimit", "--nofile=256:256"}, here.options_for("understudyd", {}))};
  wait_until([&] { return contains(daemon.err_so_far(), "is listening"); });
  EXPECT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.provider.calls(), 800);
  here.command({"daemon", "stop"});
}

}  // namespace
}  // namespace understudy::testing
