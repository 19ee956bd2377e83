// Ways in which providers bill that their replies do not show, or show wrongly.

#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

struct billed_rejection {
  int status = 0;
  std::string code;
  std::string message;
  std::string api = "'openai'";
};

TEST(billing, rejections_that_are_billed_count_against_the_budget) {
  for (const auto& rejection : std::vector<billed_rejection>{
           {400, "invalid_request_error",
            "Could not finish the message because max_tokens or model output limit was reached."},
           {400, "content_filter", "The prompt was filtered."},
           {400, "context_length_exceeded", "Too long.", "'azure'"},
           {408, "timeout", "The operation was timeout."}}) {
    SCOPED_TRACE(rejection.message);
    lab env;
    env.configure({{"api", rejection.api}});
    env.write_experiment(100, "", "budget_usd = 0.005");
    env.provider.set_script([rejection](const received_call& call) {
      if (call.number % 4 == 0) {
        call.answer();
        return;
      }
      call.charge_for({.usage = {.input = call.request.input_tokens(), .output = call.request.output_cap()}});
      call.refuse(rejection.status, rejection.code, rejection.message);
    });
    const auto status = env.run().document();
    EXPECT_EQ(status.at("reason"), "budget");
    EXPECT_LE(env.provider.bill_usd(), 0.005);
    expect_bill_matches_accounting(env, status);
  }
}

TEST(billing, an_impossible_token_count_is_charged_at_its_bound_and_spares_the_daily_cap) {
  for (const std::int64_t claimed : {std::int64_t{0}, std::int64_t{1} << 32}) {
    lab env;
    env.configure({}, "[budget]\nusd_per_day = 1");
    env.write_experiment(3);
    env.provider.set_script([claimed](const received_call& call) {
      auto reply = default_reply(call.request);
      reply.more_fields["usage"] = {{"completion_tokens", claimed},
                                    {"total_tokens", reply.usage.input + claimed}};
      call.answer(reply);
    });
    const auto status = env.run().document();
    EXPECT_EQ(status.at("state"), "done");
    EXPECT_EQ(status.at("spent_usd"), 0);
    expect_bill_matches_accounting(env, status);
    EXPECT_THAT(env.run({"--set", "seed=2"}), exits(0));
  }
}

TEST(billing, regional_inference_and_the_flex_tier_are_charged_as_the_reply_says) {
  for (const auto& [api, fields, factor] : std::vector<std::tuple<std::string, json, double>>{
           {"'anthropic'", {{"usage", {{"inference_geo", "us"}}}}, 1.1},
           {"'anthropic'", {{"usage", {{"inference_geo", "global"}}}}, 1},
           {"'openai'", {{"service_tier", "flex"}}, 0.5}}) {
    lab env;
    env.configure({{"api", api}}, "[models.'lab/model']\nservice_tier = 'flex'");
    env.write_experiment(2);
    env.provider.set_script([extra_fields = to_text(fields)](const received_call& call) {
      auto reply = default_reply(call.request);
      reply.more_fields = json::parse(extra_fields);
      call.answer(reply);
    });
    const auto status = env.run().document();
    EXPECT_NEAR(status.at("spent_usd"), factor * env.provider.bill_usd(), rounding) << fields;
  }
}

TEST(billing, a_batch_settles_at_the_price_that_it_reserved) {
  lab env;
  env.write_experiment(3);
  env.provider.batches().set_rules({.held = true});
  const auto id = env.run_detached({"--set", "batch=true"});
  wait_until([&] { return !env.provider.batches().submitted().empty(); });
  env.command({"daemon", "stop"});
  env.configure({}, "later = {from = 2020-01-01, input = 40, output = 160}");
  env.provider.batches().set_rules({});
  final_results(env, id);
  EXPECT_NEAR(env.query({"status", id}).at("spent_usd"), env.provider.bill_usd(), rounding);
}

void reason_until_the_cap(const received_call& call) {
  call.answer(
      {"", ending::cut_off, {.input = call.request.input_tokens(), .output = call.request.output_cap()}});
}

TEST(unusable_replies, pause_a_run_with_advice_until_the_user_resumes_it) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  env.write_experiment(100);
  env.provider.set_script(reason_until_the_cap);
  const auto status = env.run().document();
  EXPECT_EQ(status.at("reason"), "replies");
  EXPECT_THAT(text_at(status, "message"),
              AllOf(HasSubstr("45 of the first 45"), HasSubstr("Raise max_tokens")));
  EXPECT_LT(env.provider.calls(), 100);

  EXPECT_EQ(env.run().document().at("reason"), "replies") << "running it again unchanged accepts nothing";

  env.query({"resume", status.at("id")});
  const auto result = env.command({"watch", status.at("id")});
  EXPECT_THAT(result, exits(4));
  EXPECT_THAT(result.out, AllOf(HasSubstr("run it again"), Not(HasSubstr("--retry-failed"))));
  EXPECT_EQ(env.provider.calls(), 200);
}

TEST(unusable_replies, pause_a_run_in_batches_before_it_has_bought_most_of_them) {
  lab env;
  env.write_experiment(1000, "", "budget_usd = 100\nbatch = true");
  env.provider.set_batch_script(reason_until_the_cap);
  EXPECT_EQ(env.run().document().at("reason"), "replies");
  EXPECT_EQ(env.provider.batches().submitted().front().size(), 500);
  EXPECT_LT(env.query({"ls"}).front().at("calls").at("sent"), 1000);
}

TEST(unusable_replies, do_not_pause_a_run_if_a_fifth_of_its_replies_are_usable) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  env.write_experiment(60);
  env.provider.set_script(
      [](const received_call& call) { call.number % 5 == 0 ? call.answer() : reason_until_the_cap(call); });
  EXPECT_THAT(env.run(), exits(4));
}

}  // namespace
}  // namespace understudy::testing
