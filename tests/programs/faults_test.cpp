#include "core/hash.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

std::string head_of(std::size_t body_bytes) {
  return fmt::format("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
                     body_bytes);
}

void drip(const received_call& call) {
  const auto body = call.serve(usual_reply(call.asked)).body;
  call.wire.write_raw(head_of(body.size()));
  for (const char byte : body) {
    std::this_thread::sleep_for(100ms);
    call.wire.write_raw({&byte, 1});
  }
}

void overflow(const received_call& call) {
  call.wire.write_raw(head_of(std::size_t{1} << 40));
  for (const std::string padding(1 << 20, ' ');;) {
    call.wire.write_raw(padding);
  }
}

/// Each of these passes if the call is tried again.
const std::vector<scripted_provider::script> passing_faults{
    [](const received_call& call) {
      call.refuse(429, "rate_limit_error", "Slow down.", {{"retry-after-ms", "10"}});
    },
    [](const received_call& call) { call.refuse(500, "api_error", "Oops."); },
    [](const received_call& call) { call.refuse(529, "overloaded_error", "Overloaded."); },
    [](const received_call& call) { call.refuse(200, "overloaded_error", "An error in a 200."); },
    [](const received_call& call) {
      call.wire.respond({502, {{"Content-Type", "text/html"}}, "<html>Bad gateway</html>"});
    },
    [](const received_call& call) {
      call.wire.respond({200, {{"Content-Type", "text/html"}}, "<html>Please log in</html>"});
    },
    [](const received_call& call) { call.wire.write_raw("Not HTTP at all\r\n\r\n"); },
    [](const received_call& call) { call.wire.write_raw(""); },
    [](const received_call& call) {
      call.serve(usual_reply(call.asked));
      call.wire.write_raw("");
    },
    [](const received_call& call) {
      const auto body = call.serve(usual_reply(call.asked)).body;
      call.wire.write_raw(head_of(body.size()) + body.substr(0, body.size() / 2));
    },
    [](const received_call& call) {
      auto response = call.serve(usual_reply(call.asked));
      response.body.resize(response.body.size() / 3);
      call.wire.respond(response);
    },
    [](const received_call& call) {
      auto response = call.serve(usual_reply(call.asked));
      response.body.insert(response.body.find("Scripted"), call.repeat == 0 ? "\xFF\xC0" : "");
      call.wire.respond(response);
    },
    drip,
};

TEST(faulty_provider, a_fifth_of_all_calls_going_wrong_changes_no_result) {
  for (const auto& [api, stream] :
       {std::pair{"'openai'", "false"}, {"'openai'", "true"}, {"'anthropic'", "true"}}) {
    lab here;
    here.configure({{"api", api}, {"stream", stream}, {"timeout_s", "5"}, {"max_in_flight", "32"}});
    here.write_experiment(16, all_methods);
    const auto hits = std::make_shared<std::atomic<std::size_t>>(0);
    here.provider.follow([hits](const received_call& call) {
      const bool is_hit = seeded_number(call.repeat, {call.asked.digest()}) % 5 == 0;
      is_hit ? passing_faults[(*hits)++ % passing_faults.size()](call) : call.answer();
    });
    const auto ended = here.run();
    ASSERT_THAT(ended, exits(0));
    EXPECT_GE(*hits, passing_faults.size());
    EXPECT_EQ(here.read("out/results.jsonl"), calm_results(here));
    expect_bill_within_account(here, ended.document());
    EXPECT_GT(here.provider.bill_usd(), ended.document().at("spent_usd"));
  }
}

TEST(faulty_provider, an_endless_reply_is_given_up) {
  lab here;
  here.write_experiment(1, "methods = 'scp'");
  here.provider.follow([](const received_call& call) { call.repeat == 0 ? overflow(call) : call.answer(); });
  EXPECT_EQ(here.run().document().at("calls").at("retried"), 1);
}

TEST(faulty_provider, a_rejected_call_fails_its_unit_and_a_retry_is_not_bought_again) {
  lab here;
  here.write_experiment(4, "methods = 'baseline'");
  here.provider.follow([](const received_call& call) {
    call.number == 0 ? call.refuse(400, "context_length_exceeded", "Too long.") : call.answer();
  });
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(4));
  here.query({"resume", ended.document().at("id"), "--retry-failed"});
  ASSERT_THAT(here.command({"watch", ended.document().at("id")}), exits(0));
  EXPECT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.provider.calls(), 5);
}

TEST(faulty_provider, a_setting_that_every_call_is_rejected_for_pauses_the_run) {
  lab here;
  here.write_experiment(100);
  here.provider.follow([](const received_call& call) { call.refuse(400, "invalid_request_error", "No."); });
  const auto status = here.run().document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_LT(status.at("units").at("failed"), 50);
}

TEST(faulty_provider, one_that_bills_past_the_cap_gets_larger_reservations_and_is_reported) {
  lab here;
  here.configure({{"max_in_flight", "1"}});
  here.provider.follow(
      [](const received_call& call) { call.answer({"Scripted", ending::complete, {100, 0, 0, 20'000}}); });
  here.write_experiment(10, "", "budget_usd = 0.1");
  EXPECT_THAT(here.run(), exits(3));
  EXPECT_LE(here.provider.bill_usd(), 0.1);
  EXPECT_THAT(text_at(here.run({"--set", "budget_usd=0.01", "--set", "seed=2"}).document(), "warning"),
              HasSubstr("passed its budget"));
}

TEST(faulty_provider, one_that_cannot_be_reached_or_refuses_the_key_pauses_the_run_with_nothing_charged) {
  lab here;
  here.write_experiment(3);
  const auto dead = scripted_provider{here.certificate}.base_url();
  here.configure({{"base_url", to_text(dead)}});
  auto status = here.run().document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("127.0.0.1"));
  EXPECT_EQ(status.at("calls").at("sent"), 0);

  here.configure();
  here.environment["LAB_KEY"] = "sk-wrong-0123456789";
  status = here.run().document();
  EXPECT_EQ(status.at("reason"), "credentials");
  EXPECT_EQ(status.at("unconfirmed_usd"), 0);
  EXPECT_THAT(here.files_with("sk-wrong"), IsEmpty());

  here.environment["LAB_KEY"] = scripted_provider::key;
  EXPECT_THAT(here.run(), exits(0));
}

TEST(known_failure, 01_calls_that_start_together_cannot_overshoot_the_budget) {
  lab here;
  here.write_experiment(40, "methods = 'baseline'", "budget_usd = 0.004");
  const auto held = hold_after(here, 0);
  const auto id = here.run_detached();
  wait_until([&] { return here.query({"status", id}).at("reserved_usd") > 0.003; });
  EXPECT_LE(here.query({"status", id}).at("reserved_usd"), 0.004);
  held->open();
  EXPECT_THAT(here.command({"watch", id}), exits(3));
  EXPECT_LE(here.provider.bill_usd(), 0.004);
}

TEST(known_failure, 03_and_12_a_silent_call_meets_its_deadline_and_stays_charged_and_long_ones_are_streamed) {
  lab here;
  here.configure({{"timeout_s", "2"}});
  here.write_experiment(1, "methods = 'scp'");
  const auto silence = std::make_shared<gate>();
  here.provider.follow([silence](const received_call& call) {
    const auto response = call.serve(usual_reply(call.asked));
    call.number == 0 ? silence->pass() : silence->open();
    call.wire.respond(response);
  });
  const auto ended = here.run({"--set", "max_tokens=16000"});
  ASSERT_THAT(ended, exits(0));
  expect_bill_within_account(here, ended.document());
  EXPECT_GT(ended.document().at("unconfirmed_usd"), 0);
  EXPECT_EQ(here.provider.questions().at(0).body.at("stream"), true);
}

TEST(known_failure, 05_no_credit_pauses_the_run_and_resume_finishes_it) {
  lab here;
  here.configure({{"max_in_flight", "4"}});
  here.write_experiment(10);
  here.provider.follow([](const received_call& call) {
    call.number < 5 ? call.answer()
                    : call.refuse(429, "insufficient_quota", "You exceeded your current quota.");
  });
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(3));
  EXPECT_EQ(ended.document().at("reason"), "credit");
  EXPECT_EQ(ended.document().at("units").at("failed"), 0);
  EXPECT_LE(here.provider.calls(), 5 + 4);

  here.provider.follow(answer_after(0ms));
  here.query({"resume", ended.document().at("id")});
  EXPECT_EQ(final_results(here, ended.document().at("id")), calm_results(here));
}

TEST(known_failure, 13_streams_give_back_their_connections_and_queueing_is_not_timed) {
  lab here;
  here.configure({{"stream", "true"}, {"max_in_flight", "1"}, {"timeout_s", "2"}});
  here.write_experiment(15);
  here.provider.follow(answer_after(100ms));
  EXPECT_EQ(here.run().document().at("calls").at("retried"), 0);
  EXPECT_LT(here.provider.connections(), 5);
}

TEST(known_failure, 14_a_kept_connection_that_the_server_has_closed_is_replaced) {
  lab here;
  here.configure({{"max_in_flight", "1"}});
  here.write_experiment(5);
  here.provider.follow([](const received_call& call) {
    const auto body = call.serve(usual_reply(call.asked)).body;
    call.wire.write_raw(head_of(body.size()) + body);
  });
  EXPECT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.provider.calls(), 10);
}

}  // namespace
}  // namespace understudy::testing
