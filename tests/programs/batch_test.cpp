#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

class batch_run : public ::testing::TestWithParam<vendor> {
protected:
  batch_run() {
    configure({});
    env.write_experiment(6, "methods = ['scp', 'ccp-g']\nnegatives = 1");
  }

  void configure(std::map<std::string, std::string> settings) const {
    settings["api"] = GetParam() == vendor::openai ? "'openai'" : "'anthropic'";
    env.configure(settings);
  }

  process_result run_in_batches() const { return env.run({"--set", "batch=true"}); }
  std::string start_in_batches() const { return env.run_detached({"--set", "batch=true"}); }

  std::size_t calls_submitted() { return env.provider.batches().calls_submitted(); }

  void expect_same_results_at_half_price(const std::string& id) {
    const auto results = final_results(env, id);
    const lab reference;
    for (const auto* name : {"experiment.toml", "reviews.jsonl"}) {
      reference.folder.write(name, env.read(name));
    }
    ASSERT_THAT(reference.run(), exits(0));
    EXPECT_EQ(results, reference.read("out/results.jsonl"));
    const auto status = env.query({"status", id});
    EXPECT_NEAR(env.provider.bill_usd(), reference.provider.bill_usd() / 2, rounding);
    EXPECT_NEAR(status.at("spent_usd"), env.provider.bill_usd(), rounding);
    EXPECT_EQ(status.at("unconfirmed_usd"), 0);
    EXPECT_EQ(status.at("reserved_usd"), 0);
    EXPECT_EQ(env.provider.calls(), 0);
  }

  /// Passes the first request to create a batch to `handler`.
  void on_first_creation(scripted_provider::interceptor handler) {
    env.provider.intercept([handler = std::move(handler), seen = std::make_shared<std::atomic<bool>>()](
                               const auto& request, auto& exchange, const auto& handle) {
      const bool is_first =
          request.method == "POST" && request.target.ends_with("/batches") && !seen->exchange(true);
      is_first ? handler(request, exchange, handle) : exchange.respond(handle());
    });
  }

  lab env;
};

INSTANTIATE_TEST_SUITE_P(, batch_run, ::testing::Values(vendor::openai, vendor::anthropic),
                         [](const auto& test) {
                           return test.param == vendor::openai ? "openai" : "anthropic";
                         });

TEST_P(batch_run, a_kill_while_waiting_gives_the_same_results_at_half_the_cost) {
  // Far fewer units can be active at once than go into the batch.
  configure({{"max_in_flight", "1"}});
  env.provider.batches().set_rules({.held = true});
  auto daemon = env.start_daemon();
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  const auto waiting = env.query({"status", id});
  EXPECT_EQ(waiting.at("calls").at("in_batches"), 12);
  daemon->kill();

  daemon = env.start_daemon();
  EXPECT_EQ(env.query({"status", id}).at("reserved_usd"), waiting.at("reserved_usd"));
  env.provider.batches().set_rules({});
  expect_same_results_at_half_price(id);
  EXPECT_EQ(calls_submitted(), 18);
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 0);
}

TEST_P(batch_run, counts_the_calls_that_follow_an_unusable_reply) {
  env.write_experiment(3, "methods = 'baseline'");
  env.provider.set_batch_script([](const received_call& call) {
    send_text(call,
              call.request.turns().size() == 1 ? "Sure! Here is the review:\nIt is fine." : "It is fine.");
  });
  const auto status = run_in_batches().document();
  EXPECT_EQ(status.at("calls").at("sent"), 6);
  EXPECT_EQ(status.at("calls").at("asked_again"), 3);
  EXPECT_THAT(env.command({"status", status.at("id")}).out,
              HasSubstr("3 asked again after an unusable reply"));
}

TEST_P(batch_run, a_batch_whose_reply_was_lost_is_found_among_other_batches) {
  on_first_creation([this](const auto&, auto& exchange, const auto& handle) {
    handle();
    const auto size = env.provider.batches().submitted().back().size();
    for (const auto other : {size, size + 1, size}) {
      env.provider.batches().add_foreign_batch(GetParam(), other);
    }
    exchange.write_raw("");
  });
  expect_same_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18);
}

TEST_P(batch_run, after_a_kill_a_batch_that_arrived_is_adopted_and_one_that_did_not_is_resent) {
  configure({{"patience_s", "12"}});
  for (const bool arrives : {true, false}) {
    const auto before = calls_submitted();
    auto daemon = env.start_daemon();
    on_first_creation([&](const auto&, auto& exchange, const auto& handle) {
      std::ignore = arrives ? handle() : http_response{};
      daemon->signal(SIGKILL);
      exchange.write_raw("");
    });
    const auto id = env.run_detached({"--set", "batch=true", "--set", "cache=false"});
    daemon->finish();
    ASSERT_THAT(env.command({"watch", id}), exits(0));
    EXPECT_EQ(calls_submitted() - before, 18);
    EXPECT_EQ(env.query({"status", id}).at("calls").at("sent"), 18);
    env.query({"daemon", "stop"});
  }
}

TEST_P(batch_run, a_batch_that_is_listed_only_some_time_after_its_reply_was_lost_is_not_sent_again) {
  const auto polled = std::make_shared<gate>();
  env.provider.intercept([polled, polls = std::make_shared<std::atomic<int>>(-1)](
                             const auto& request, auto& exchange, const auto& handle) {
    if (request.target.ends_with("/batches") && *polls < 0) {
      *polls = 0;
      // On a kept connection, the next request would wait for this handler.
      exchange.respond({504, {{"Connection", "close"}}});
      polled->wait();
      handle();
      return;
    }
    if (contains(request.target, "?limit=") && ++*polls == 8) {
      polled->open();
    }
    exchange.respond(handle());
  });
  expect_same_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18);
}

TEST_P(batch_run, a_run_without_batches_waits_for_the_calls_that_are_in_one) {
  env.provider.batches().set_rules({.held = true});
  env.run_detached({"--set", "batch=true", "--set", "reviews.methods='scp'"});
  wait_until([&] { return calls_submitted() == 6; });
  const auto id = env.run_detached({"--set", "reviews.methods='scp'"});
  wait_until([&] { return contains(text_at(env.query({"status", id}), "message"), "in a batch"); });
  env.provider.batches().set_rules({});
  EXPECT_THAT(env.command({"watch", id}), exits(0));
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST_P(batch_run, cancel_supplies_the_key_that_a_restart_has_lost) {
  env.provider.batches().set_rules({.held = true});
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  env.query({"daemon", "stop"});
  const auto key = std::exchange(env.environment["LAB_KEY"], std::nullopt);
  ASSERT_EQ(env.query({"status", id}).at("reason"), "credentials");
  env.environment["LAB_KEY"] = key;
  env.query({"cancel", id});
  wait_until([&] { return env.provider.batches().cancelled() > 0; });
}

TEST_P(batch_run, it_pauses_if_it_cannot_tell_whether_a_batch_arrived) {
  env.provider.intercept([](const http_request& request, net::exchange& exchange, const auto& handle) {
    if (request.method == "GET") {
      exchange.respond({404});
    } else if (const auto reply = handle(); request.target.ends_with("/batches")) {
      exchange.write_raw("");
    } else {
      exchange.respond(reply);
    }
  });
  const auto result = run_in_batches();
  ASSERT_EQ(result.document().at("reason"), "provider");
  on_first_creation([](const auto&, auto& exchange, const auto& handle) { exchange.respond(handle()); });
  env.query({"resume", result.document().at("id")});
  expect_same_results_at_half_price(result.document().at("id"));
}

TEST_P(batch_run, known_failure_15_an_expired_batch_keeps_its_answers_and_only_the_rest_is_resent) {
  env.provider.batches().set_rules({.outcome_of = [](const chat_request& request, std::size_t batch) {
    return batch_call_outcome{.expires = batch == 0 && contains(request.turns().front(), "Review 1/")};
  }});
  expect_same_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18 + 2);
}

TEST_P(batch_run, known_failure_16_calls_refused_for_lack_of_credit_stay_pending) {
  env.provider.batches().set_rules({.outcome_of = [](const chat_request& request, std::size_t) {
    return contains(request.turns().front(), "Review 1/")
               ? batch_call_outcome{}
               : batch_call_outcome{false, 400, "invalid_request_error", "Your credit balance is too low."};
  }});
  const auto status = run_in_batches().document();
  EXPECT_EQ(status.at("reason"), "credit");
  EXPECT_EQ(status.at("units").at("failed"), 0);
  env.provider.batches().set_rules({});
  env.query({"resume", status.at("id")});
  expect_same_results_at_half_price(status.at("id"));
}

TEST_P(batch_run, a_call_that_is_rejected_fails_only_its_unit) {
  env.provider.batches().set_rules({.outcome_of = [](const chat_request& request, std::size_t) {
    return request.turns().size() > 7 && contains(request.turns().front(), "Review 1/")
               ? batch_call_outcome{false, 400, "invalid_request_error", "The prompt is too long."}
               : batch_call_outcome{};
  }});
  EXPECT_EQ(run_in_batches().document().at("units"),
            json::parse(R"({"total": 12, "done": 10, "failed": 2})"));
}

TEST_P(batch_run, its_budget_is_a_ceiling_and_what_it_bought_is_scored) {
  const auto result = env.run({"--set", "batch=true", "--set", "budget_usd=0.002", "--set",
                               "reviews.methods='scp'", "--set", "reviews.users=6", "--set", "max_calls=4"});
  ASSERT_THAT(result, exits(3));
  EXPECT_LE(env.provider.bill_usd(), 0.002);
  EXPECT_EQ(calls_submitted(), 4);
  wait_until([&] { return env.query({"status", result.document().at("id")}).at("units").at("done") == 4; });
}

TEST_P(batch_run, cancelling_cancels_the_batch_and_keeps_what_it_had_answered) {
  env.provider.batches().set_rules({.held = true});
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  env.query({"cancel", id});
  wait_until([&] { return env.query({"status", id}).at("calls").at("in_batches") == 0; });
  EXPECT_GT(env.provider.batches().cancelled(), 0);
  EXPECT_NEAR(env.query({"status", id}).at("spent_usd"), env.provider.bill_usd(), rounding);
  EXPECT_GT(env.run().document().at("calls").at("reused"), 0);
}

TEST(known_failure, 17_a_batch_over_the_queues_limit_is_sent_again_in_parts) {
  lab env;
  env.write_experiment(8, "methods = 'baseline'");
  env.provider.batches().set_rules({.queued_tokens_max = 1500});
  const auto result = env.run({"--set", "batch=true"});
  ASSERT_THAT(result, exits(0));
  EXPECT_GT(env.provider.batches().submitted().size(), 2);
  EXPECT_EQ(result.document().at("unconfirmed_usd"), 0);
  EXPECT_EQ(env.read("out/results.jsonl"), fault_free_results(env));
}

TEST(batches, a_setting_that_every_call_is_rejected_for_pauses_the_run) {
  lab env;
  env.write_experiment(60, "methods = 'baseline'");
  env.provider.batches().set_rules({.outcome_of = [](const chat_request&, std::size_t) {
    return batch_call_outcome{false, 400, "invalid_request_error", "No."};
  }});
  EXPECT_EQ(env.run({"--set", "batch=true"}).document().at("reason"), "provider");
}

TEST(batches, are_refused_where_there_is_no_batch_api) {
  const lab env;
  env.configure({{"batches", "false"}});
  env.write_experiment(1);
  EXPECT_THAT(env.run({"--set", "batch=true"}), exits(2));
}

}  // namespace
}  // namespace understudy::testing
