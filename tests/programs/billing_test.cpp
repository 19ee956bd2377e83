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
    lab here;
    here.configure({{"api", rejection.api}});
    here.write_experiment(100, "", "budget_usd = 0.005");
    here.provider.follow([rejection](const received_call& call) {
      if (call.number % 4 == 0) {
        call.answer();
        return;
      }
      call.serve({.usage = {.input = call.asked.input_tokens(), .output = call.asked.output_cap()}});
      call.refuse(rejection.status, rejection.code, rejection.message);
    });
    const auto status = here.run().document();
    EXPECT_EQ(status.at("reason"), "budget");
    EXPECT_LE(here.provider.bill_usd(), 0.005);
    expect_bill_within_account(here, status);
  }
}

TEST(billing, an_impossible_count_of_tokens_is_charged_at_its_bound_and_leaves_the_day_open) {
  for (const std::int64_t claimed : {std::int64_t{0}, std::int64_t{1} << 32}) {
    lab here;
    here.configure({}, "[budget]\nusd_per_day = 1");
    here.write_experiment(3);
    here.provider.follow([claimed](const received_call& call) {
      auto reply = usual_reply(call.asked);
      reply.more_fields["usage"] = {{"completion_tokens", claimed},
                                    {"total_tokens", reply.usage.input + claimed}};
      call.answer(reply);
    });
    const auto status = here.run().document();
    EXPECT_EQ(status.at("state"), "done");
    EXPECT_EQ(status.at("spent_usd"), 0);
    expect_bill_within_account(here, status);
    EXPECT_THAT(here.run({"--set", "seed=2"}), exits(0));
  }
}

TEST(billing, regional_inference_and_the_flex_tier_are_charged_as_the_reply_says) {
  for (const auto& [api, fields, factor] : std::vector<std::tuple<std::string, json, double>>{
           {"'anthropic'", {{"usage", {{"inference_geo", "us"}}}}, 1.1},
           {"'anthropic'", {{"usage", {{"inference_geo", "global"}}}}, 1},
           {"'openai'", {{"service_tier", "flex"}}, 0.5}}) {
    lab here;
    here.configure({{"api", api}}, "[models.'lab/model']\nservice_tier = 'flex'");
    here.write_experiment(2);
    here.provider.follow([more = to_text(fields)](const received_call& call) {
      auto reply = usual_reply(call.asked);
      reply.more_fields = json::parse(more);
      call.answer(reply);
    });
    const auto status = here.run().document();
    EXPECT_NEAR(status.at("spent_usd"), factor * here.provider.bill_usd(), rounding) << fields;
  }
}

TEST(billing, a_batch_settles_at_the_price_that_it_reserved) {
  lab here;
  here.write_experiment(3);
  here.provider.batches().follow({.held = true});
  const auto id = here.run_detached({"--set", "batch=true"});
  wait_until([&] { return !here.provider.batches().submitted().empty(); });
  here.command({"daemon", "stop"});
  here.configure({}, "later = {from = 2020-01-01, input = 40, output = 160}");
  here.provider.batches().follow({});
  final_results(here, id);
  EXPECT_NEAR(here.query({"status", id}).at("spent_usd"), here.provider.bill_usd(), rounding);
}

void reason_until_the_cap(const received_call& call) {
  call.answer({"", ending::cut_off, {.input = call.asked.input_tokens(), .output = call.asked.output_cap()}});
}

TEST(unusable_replies, pause_a_run_with_the_remedy_until_the_user_resumes_it_all_the_same) {
  lab here;
  here.configure({{"max_in_flight", "4"}});
  here.write_experiment(100);
  here.provider.follow(reason_until_the_cap);
  const auto status = here.run().document();
  EXPECT_EQ(status.at("reason"), "replies");
  EXPECT_THAT(text_at(status, "message"),
              AllOf(HasSubstr("45 of the first 45"), HasSubstr("Raise max_tokens")));
  EXPECT_LT(here.provider.calls(), 100);

  EXPECT_EQ(here.run().document().at("reason"), "replies") << "running it again unchanged accepts nothing";

  here.query({"resume", status.at("id")});
  const auto ended = here.command({"watch", status.at("id")});
  EXPECT_THAT(ended, exits(4));
  EXPECT_THAT(ended.out, AllOf(HasSubstr("run it again"), Not(HasSubstr("--retry-failed"))));
  EXPECT_EQ(here.provider.calls(), 200);
}

TEST(unusable_replies, pause_a_run_in_batches_before_it_has_bought_most_of_them) {
  lab here;
  here.write_experiment(1000, "", "budget_usd = 100\nbatch = true");
  here.provider.follow_in_batches(reason_until_the_cap);
  EXPECT_EQ(here.run().document().at("reason"), "replies");
  EXPECT_EQ(here.provider.batches().submitted().front().size(), 500);
  EXPECT_LT(here.query({"ls"}).front().at("calls").at("sent"), 1000);
}

TEST(unusable_replies, do_not_pause_a_run_that_can_use_a_fifth) {
  lab here;
  here.configure({{"max_in_flight", "1"}});
  here.write_experiment(60);
  here.provider.follow(
      [](const received_call& call) { call.number % 5 == 0 ? call.answer() : reason_until_the_cap(call); });
  EXPECT_THAT(here.run(), exits(4));
}

}  // namespace
}  // namespace understudy::testing
