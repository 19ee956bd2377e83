#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

class batch_run : public ::testing::TestWithParam<vendor> {
protected:
  batch_run() {
    configure({});
    here.write_experiment(6, "methods = ['scp', 'ccp-g']\nnegatives = 1");
  }

  void configure(std::map<std::string, std::string> settings) const {
    settings["api"] = GetParam() == vendor::openai ? "'openai'" : "'anthropic'";
    here.configure(settings);
  }

  outcome run_in_batches() const { return here.run({"--set", "batch=true"}); }
  std::string start_in_batches() const { return here.run_detached({"--set", "batch=true"}); }

  std::size_t calls_submitted() {
    std::size_t count = 0;
    for (const auto& batch : here.provider.batches().submitted()) {
      count += batch.size();
    }
    return count;
  }

  void expect_calm_results_at_half_price(const std::string& id) {
    const auto results = final_results(here, id);
    const lab calm;
    for (const auto* name : {"experiment.toml", "reviews.jsonl"}) {
      calm.folder.write(name, here.read(name));
    }
    ASSERT_THAT(calm.run(), exits(0));
    EXPECT_EQ(results, calm.read("out/results.jsonl"));
    const auto status = here.query({"status", id});
    EXPECT_NEAR(here.provider.bill_usd(), calm.provider.bill_usd() / 2, rounding);
    EXPECT_NEAR(status.at("spent_usd"), here.provider.bill_usd(), rounding);
    EXPECT_EQ(status.at("unconfirmed_usd"), 0);
    EXPECT_EQ(status.at("reserved_usd"), 0);
    EXPECT_EQ(here.provider.calls(), 0);
  }

  /// Has `mishap` deal with the first request to create a batch.
  void on_first_creation(scripted_provider::interceptor mishap) {
    here.provider.intercept([mishap = std::move(mishap), seen = std::make_shared<std::atomic<bool>>()](
                                const auto& request, auto& wire, const auto& handle) {
      const bool is_first =
          request.method == "POST" && request.target.ends_with("/batches") && !seen->exchange(true);
      is_first ? mishap(request, wire, handle) : wire.respond(handle());
    });
  }

  lab here;
};

INSTANTIATE_TEST_SUITE_P(, batch_run, ::testing::Values(vendor::openai, vendor::anthropic),
                         [](const auto& test) {
                           return test.param == vendor::openai ? "openai" : "anthropic";
                         });

TEST_P(batch_run, killed_while_it_waits_it_ends_with_the_same_results_at_half_the_cost) {
  // Far fewer units fit on the stage at once than go into the batch.
  configure({{"max_in_flight", "1"}});
  here.provider.batches().follow({.held = true});
  auto daemon = here.start_daemon();
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  const auto waiting = here.query({"status", id});
  EXPECT_EQ(waiting.at("calls").at("in_batches"), 12);
  daemon->signal(SIGKILL);
  daemon->finish();

  daemon = here.start_daemon();
  EXPECT_EQ(here.query({"status", id}).at("reserved_usd"), waiting.at("reserved_usd"));
  here.provider.batches().follow({});
  expect_calm_results_at_half_price(id);
  EXPECT_EQ(calls_submitted(), 18);
  EXPECT_EQ(here.run().document().at("calls").at("sent"), 0);
}

TEST_P(batch_run, after_a_lost_reply_it_finds_its_own_batch_among_others) {
  on_first_creation([this](const auto&, auto& wire, const auto& handle) {
    handle();
    const auto size = here.provider.batches().submitted().back().size();
    for (const auto other : {size, size + 1, size}) {
      here.provider.batches().add_foreign_batch(GetParam(), other);
    }
    wire.write_raw("");
  });
  expect_calm_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18);
}

TEST_P(batch_run, killed_before_the_reply_it_adopts_a_batch_that_arrived_and_sends_again_one_that_did_not) {
  configure({{"patience_s", "12"}});
  for (const bool arrives : {true, false}) {
    const auto before = calls_submitted();
    auto daemon = here.start_daemon();
    on_first_creation([&](const auto&, auto& wire, const auto& handle) {
      std::ignore = arrives ? handle() : http_response{};
      daemon->signal(SIGKILL);
      wire.write_raw("");
    });
    const auto id = here.run_detached({"--set", "batch=true", "--set", "cache=false"});
    daemon->finish();
    ASSERT_THAT(here.command({"watch", id}), exits(0));
    EXPECT_EQ(calls_submitted() - before, 18);
    EXPECT_EQ(here.query({"status", id}).at("calls").at("sent"), 18);
    here.query({"daemon", "stop"});
  }
}

TEST_P(batch_run, a_batch_that_is_listed_only_some_time_after_its_reply_was_lost_is_not_sent_again) {
  const auto looked = std::make_shared<gate>();
  here.provider.intercept([looked, looks = std::make_shared<std::atomic<int>>(-1)](
                              const auto& request, auto& wire, const auto& handle) {
    if (request.target.ends_with("/batches") && *looks < 0) {
      *looks = 0;
      // On a kept connection, the next request would wait for this handler.
      wire.respond({504, {{"Connection", "close"}}});
      looked->pass();
      handle();
      return;
    }
    if (contains(request.target, "?limit=") && ++*looks == 8) {
      looked->open();
    }
    wire.respond(handle());
  });
  expect_calm_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18);
}

TEST_P(batch_run, a_run_without_batches_waits_for_the_calls_that_are_in_one) {
  here.provider.batches().follow({.held = true});
  here.run_detached({"--set", "batch=true", "--set", "reviews.methods='scp'"});
  wait_until([&] { return calls_submitted() == 6; });
  const auto id = here.run_detached({"--set", "reviews.methods='scp'"});
  wait_until([&] { return contains(text_at(here.query({"status", id}), "message"), "in a batch"); });
  here.provider.batches().follow({});
  EXPECT_THAT(here.command({"watch", id}), exits(0));
  EXPECT_EQ(here.provider.calls(), 0);
}

TEST_P(batch_run, cancel_hands_over_the_key_that_a_restart_has_lost) {
  here.provider.batches().follow({.held = true});
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  here.query({"daemon", "stop"});
  const auto key = std::exchange(here.environment["LAB_KEY"], std::nullopt);
  ASSERT_EQ(here.query({"status", id}).at("reason"), "credentials");
  here.environment["LAB_KEY"] = key;
  here.query({"cancel", id});
  wait_until([&] { return here.provider.batches().cancelled() > 0; });
}

TEST_P(batch_run, it_pauses_if_it_cannot_tell_whether_a_batch_arrived) {
  here.provider.intercept([](const http_request& request, net::exchange& wire, const auto& handle) {
    if (request.method == "GET") {
      wire.respond({404});
    } else if (const auto reply = handle(); request.target.ends_with("/batches")) {
      wire.write_raw("");
    } else {
      wire.respond(reply);
    }
  });
  const auto ended = run_in_batches();
  ASSERT_EQ(ended.document().at("reason"), "provider");
  on_first_creation([](const auto&, auto& wire, const auto& handle) { wire.respond(handle()); });
  here.query({"resume", ended.document().at("id")});
  expect_calm_results_at_half_price(ended.document().at("id"));
}

TEST_P(batch_run, known_failure_15_an_expired_batch_is_harvested_and_only_the_rest_is_sent_again) {
  here.provider.batches().follow({.outcome_of = [](const question& asked, std::size_t batch) {
    return batch_call_outcome{.expires = batch == 0 && contains(asked.turns().front(), "Review 1/")};
  }});
  expect_calm_results_at_half_price(start_in_batches());
  EXPECT_EQ(calls_submitted(), 18 + 2);
}

TEST_P(batch_run, known_failure_16_calls_that_met_an_empty_account_stay_pending) {
  here.provider.batches().follow({.outcome_of = [](const question& asked, std::size_t) {
    return contains(asked.turns().front(), "Review 1/")
               ? batch_call_outcome{}
               : batch_call_outcome{false, 400, "invalid_request_error", "Your credit balance is too low."};
  }});
  const auto status = run_in_batches().document();
  EXPECT_EQ(status.at("reason"), "credit");
  EXPECT_EQ(status.at("units").at("failed"), 0);
  here.provider.batches().follow({});
  here.query({"resume", status.at("id")});
  expect_calm_results_at_half_price(status.at("id"));
}

TEST_P(batch_run, a_call_that_is_rejected_fails_only_its_unit) {
  here.provider.batches().follow({.outcome_of = [](const question& asked, std::size_t) {
    return asked.turns().size() > 7 && contains(asked.turns().front(), "Review 1/")
               ? batch_call_outcome{false, 400, "invalid_request_error", "The prompt is too long."}
               : batch_call_outcome{};
  }});
  EXPECT_EQ(run_in_batches().document().at("units"),
            json::parse(R"({"total": 12, "done": 10, "failed": 2})"));
}

TEST_P(batch_run, its_budget_is_a_ceiling_and_what_it_bought_is_scored) {
  const auto ended = here.run({"--set", "batch=true", "--set", "budget_usd=0.002", "--set",
                               "reviews.methods='scp'", "--set", "reviews.users=6", "--set", "max_calls=4"});
  ASSERT_THAT(ended, exits(3));
  EXPECT_LE(here.provider.bill_usd(), 0.002);
  EXPECT_EQ(calls_submitted(), 4);
  wait_until([&] { return here.query({"status", ended.document().at("id")}).at("units").at("done") == 4; });
}

TEST_P(batch_run, cancelling_cancels_the_batch_and_keeps_what_it_had_answered) {
  here.provider.batches().follow({.held = true});
  const auto id = start_in_batches();
  wait_until([&] { return calls_submitted() == 12; });
  here.query({"cancel", id});
  wait_until([&] { return here.query({"status", id}).at("calls").at("in_batches") == 0; });
  EXPECT_GT(here.provider.batches().cancelled(), 0);
  EXPECT_NEAR(here.query({"status", id}).at("spent_usd"), here.provider.bill_usd(), rounding);
  EXPECT_GT(here.run().document().at("calls").at("reused"), 0);
}

TEST(known_failure, 17_a_batch_over_the_queues_limit_is_sent_again_in_parts) {
  lab here;
  here.write_experiment(8, "methods = 'baseline'");
  here.provider.batches().follow({.queued_tokens_max = 1500});
  const auto ended = here.run({"--set", "batch=true"});
  ASSERT_THAT(ended, exits(0));
  EXPECT_GT(here.provider.batches().submitted().size(), 2);
  EXPECT_EQ(ended.document().at("unconfirmed_usd"), 0);
  EXPECT_EQ(here.read("out/results.jsonl"), calm_results(here));
}

TEST(batches, a_setting_that_every_call_is_rejected_for_pauses_the_run) {
  lab here;
  here.write_experiment(60, "methods = 'baseline'");
  here.provider.batches().follow({.outcome_of = [](const question&, std::size_t) {
    return batch_call_outcome{false, 400, "invalid_request_error", "No."};
  }});
  EXPECT_EQ(here.run({"--set", "batch=true"}).document().at("reason"), "provider");
}

TEST(batches, are_refused_where_there_is_no_batch_api) {
  const lab here;
  here.configure({{"batches", "false"}});
  here.write_experiment(1);
  EXPECT_THAT(here.run({"--set", "batch=true"}), exits(2));
}

}  // namespace
}  // namespace understudy::testing
