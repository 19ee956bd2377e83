#include "core/hash.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

std::string head_of(std::size_t body_bytes) {
  return fmt::format("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
                     body_bytes);
}

void send_slowly(const received_call& call) {
  const auto body = call.charge_for(default_reply(call.request)).body;
  call.exchange.write_raw(head_of(body.size()));
  for (const char byte : body) {
    std::this_thread::sleep_for(100ms);
    call.exchange.write_raw({&byte, 1});
  }
}

void send_endlessly(const received_call& call) {
  call.exchange.write_raw(head_of(std::size_t{1} << 40));
  for (const std::string padding(1 << 20, ' ');;) {
    call.exchange.write_raw(padding);
  }
}

/// A retry recovers from each of these.
const std::vector<scripted_provider::script> transient_faults{
    [](const received_call& call) {
      call.refuse(429, "rate_limit_error", "Slow down.", {{"retry-after-ms", "10"}});
    },
    [](const received_call& call) { call.refuse(500, "api_error", "Oops."); },
    [](const received_call& call) { call.refuse(529, "overloaded_error", "Overloaded."); },
    [](const received_call& call) { call.refuse(200, "overloaded_error", "An error in a 200."); },
    [](const received_call& call) {
      call.exchange.respond({502, {{"Content-Type", "text/html"}}, "<html>Bad gateway</html>"});
    },
    [](const received_call& call) {
      call.exchange.respond({200, {{"Content-Type", "text/html"}}, "<html>Please log in</html>"});
    },
    [](const received_call& call) { call.exchange.write_raw("Not HTTP at all\r\n\r\n"); },
    [](const received_call& call) { call.exchange.write_raw(""); },
    [](const received_call& call) {
      call.charge_for(default_reply(call.request));
      call.exchange.write_raw("");
    },
    [](const received_call& call) {
      const auto body = call.charge_for(default_reply(call.request)).body;
      call.exchange.write_raw(head_of(body.size()) + body.substr(0, body.size() / 2));
    },
    [](const received_call& call) {
      auto response = call.charge_for(default_reply(call.request));
      response.body.resize(response.body.size() / 3);
      call.exchange.respond(response);
    },
    [](const received_call& call) {
      auto response = call.charge_for(default_reply(call.request));
      response.body.insert(response.body.find("Scripted"), call.repeat == 0 ? "\xFF\xC0" : "");
      call.exchange.respond(response);
    },
    send_slowly,
};

TEST(faulty_provider, a_fifth_of_all_calls_going_wrong_changes_no_result) {
  for (const auto& [api, stream] :
       {std::pair{"'openai'", "false"}, {"'openai'", "true"}, {"'anthropic'", "true"}}) {
    lab env;
    env.configure({{"api", api}, {"stream", stream}, {"timeout_s", "5"}, {"max_in_flight", "32"}});
    env.write_experiment(16, all_methods);
    const auto hits = std::make_shared<std::atomic<std::size_t>>(0);
    env.provider.set_script([hits](const received_call& call) {
      const bool is_hit = seeded_number(call.repeat, {call.request.digest()}) % 5 == 0;
      is_hit ? transient_faults[(*hits)++ % transient_faults.size()](call) : call.answer();
    });
    const auto result = env.run();
    ASSERT_THAT(result, exits(0));
    EXPECT_GE(*hits, transient_faults.size());
    EXPECT_EQ(env.read("out/results.jsonl"), fault_free_results(env));
    expect_bill_matches_accounting(env, result.document());
    EXPECT_GT(env.provider.bill_usd(), result.document().at("spent_usd"));
  }
}

TEST(faulty_provider, an_endless_reply_is_given_up) {
  lab env;
  env.write_experiment(1, "methods = 'scp'");
  env.provider.set_script(
      [](const received_call& call) { call.repeat == 0 ? send_endlessly(call) : call.answer(); });
  EXPECT_EQ(env.run().document().at("calls").at("retried"), 1);
}

TEST(faulty_provider, a_rejected_call_fails_its_unit_and_a_retry_is_not_bought_again) {
  lab env;
  env.write_experiment(4, "methods = 'baseline'");
  env.provider.set_script([](const received_call& call) {
    call.number == 0 ? call.refuse(400, "context_length_exceeded", "Too long.") : call.answer();
  });
  const auto result = env.run();
  ASSERT_THAT(result, exits(4));
  env.query({"resume", result.document().at("id"), "--retry-failed"});
  ASSERT_THAT(env.command({"watch", result.document().at("id")}), exits(0));
  EXPECT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 5);
}

TEST(faulty_provider, a_setting_that_every_call_is_rejected_for_pauses_the_run) {
  lab env;
  env.write_experiment(100);
  env.provider.set_script(
      [](const received_call& call) { call.refuse(400, "invalid_request_error", "No."); });
  const auto status = env.run().document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_LT(status.at("units").at("failed"), 50);
}

TEST(faulty_provider, billing_past_the_cap_raises_the_reservations_and_is_reported) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  env.provider.set_script(
      [](const received_call& call) { call.answer({"Scripted", ending::complete, {100, 0, 0, 20'000}}); });
  env.write_experiment(10, "", "budget_usd = 0.1");
  EXPECT_THAT(env.run(), exits(3));
  EXPECT_LE(env.provider.bill_usd(), 0.1);
  EXPECT_THAT(text_at(env.run({"--set", "budget_usd=0.01", "--set", "seed=2"}).document(), "warning"),
              HasSubstr("passed its budget"));
}

TEST(faulty_provider, an_unreachable_server_or_a_refused_key_pauses_the_run_with_nothing_charged) {
  lab env;
  env.write_experiment(3);
  const auto dead_url = scripted_provider{env.certificate}.base_url();
  env.configure({{"base_url", to_text(dead_url)}});
  auto status = env.run().document();
  EXPECT_EQ(status.at("reason"), "provider");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("127.0.0.1"));
  EXPECT_EQ(status.at("calls").at("sent"), 0);

  env.configure();
  env.environment["LAB_KEY"] = "sk-wrong-0123456789";
  status = env.run().document();
  EXPECT_EQ(status.at("reason"), "credentials");
  EXPECT_EQ(status.at("unconfirmed_usd"), 0);
  EXPECT_THAT(env.files_with("sk-wrong"), IsEmpty());

  env.environment["LAB_KEY"] = scripted_provider::key;
  EXPECT_THAT(env.run(), exits(0));
}

TEST(known_failure, 01_calls_that_start_together_cannot_overshoot_the_budget) {
  lab env;
  env.write_experiment(40, "methods = 'baseline'", "budget_usd = 0.004");
  const auto call_gate = hold_after(env, 0);
  const auto id = env.run_detached();
  wait_until([&] { return env.query({"status", id}).at("reserved_usd") > 0.003; });
  EXPECT_LE(env.query({"status", id}).at("reserved_usd"), 0.004);
  call_gate->open();
  EXPECT_THAT(env.command({"watch", id}), exits(3));
  EXPECT_LE(env.provider.bill_usd(), 0.004);
}

TEST(known_failure, 03_and_12_a_silent_call_meets_its_deadline_and_stays_charged_and_long_ones_are_streamed) {
  lab env;
  env.configure({{"timeout_s", "2"}});
  env.write_experiment(1, "methods = 'scp'");
  const auto silence = std::make_shared<gate>();
  env.provider.set_script([silence](const received_call& call) {
    const auto response = call.charge_for(default_reply(call.request));
    call.number == 0 ? silence->wait() : silence->open();
    call.exchange.respond(response);
  });
  const auto result = env.run({"--set", "max_tokens=16000"});
  ASSERT_THAT(result, exits(0));
  expect_bill_matches_accounting(env, result.document());
  EXPECT_GT(result.document().at("unconfirmed_usd"), 0);
  EXPECT_EQ(env.provider.chat_requests().at(0).body.at("stream"), true);
}

TEST(known_failure, 05_no_credit_pauses_the_run_and_resume_finishes_it) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  env.write_experiment(10);
  env.provider.set_script([](const received_call& call) {
    call.number < 5 ? call.answer()
                    : call.refuse(429, "insufficient_quota", "You exceeded your current quota.");
  });
  const auto result = env.run();
  ASSERT_THAT(result, exits(3));
  EXPECT_EQ(result.document().at("reason"), "credit");
  EXPECT_EQ(result.document().at("units").at("failed"), 0);
  EXPECT_LE(env.provider.calls(), 5 + 4);

  env.provider.set_script(answer_after(0ms));
  env.query({"resume", result.document().at("id")});
  EXPECT_EQ(final_results(env, result.document().at("id")), fault_free_results(env));
}

TEST(known_failure, 13_streams_give_back_their_connections_and_queueing_is_not_timed) {
  lab env;
  env.configure({{"stream", "true"}, {"max_in_flight", "1"}, {"timeout_s", "2"}});
  env.write_experiment(15);
  env.provider.set_script(answer_after(100ms));
  EXPECT_EQ(env.run().document().at("calls").at("retried"), 0);
  EXPECT_LT(env.provider.connections(), 5);
}

TEST(known_failure, 14_a_kept_connection_that_the_server_has_closed_is_replaced) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  env.write_experiment(5);
  env.provider.set_script([](const received_call& call) {
    const auto body = call.charge_for(default_reply(call.request)).body;
    call.exchange.write_raw(head_of(body.size()) + body);
  });
  EXPECT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 10);
}

}  // namespace
}  // namespace understudy::testing
