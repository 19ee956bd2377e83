#include <gmock/gmock.h>

#include <set>

#include "simulation/sweep.hpp"
#include "tests/studies/scripted_context.hpp"
#include "tests/support/gossip.hpp"

namespace understudy::simulation {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pair;

task<> call_model(context& ctx, const round_input& input) {
  co_await ctx.chat({.messages = {{role::user, std::to_string(input.member)}}}, {"talk"});
}

task<> fail_member_two(context&, const round_input& input) {
  if (input.member == 2) {
    throw unit_failure{"No reply."};
  }
  co_return;
}

struct gossip_study final : study {
  json resolved_settings() const override { return {}; }
  report::result_schema import(const data_files&, const input_sink&) const override { return {}; }
  task<> run(context& ctx) const override { return ctx.run_rounds(testing::gossip(call_model)); }
};

TEST(rounds, run_only_members_with_news_and_do_not_depend_on_the_order_of_replies) {
  std::set<std::string> reply_orders;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    testing::scripted_context ctx;
    ctx.run_shuffled(ctx.run_rounds(testing::gossip(call_model)), seed);
    EXPECT_THAT(ctx.results, ElementsAre(Key("0/1"), Key("0/2"), Key("0/3"), Key("1/0"), Key("1/1000000"),
                                         Key("2/0"), Key("4/0")));
    EXPECT_EQ(to_text(ctx.result_of("4/0")), testing::all_gossip);
    std::string order;
    for (const auto& request : ctx.requests) {
      order += request.messages.front().text;
    }
    reply_orders.insert(order);
  }
  EXPECT_GT(reply_orders.size(), 3);
}

TEST(rounds, after_a_failure_no_message_is_delivered_and_scheduled_members_fail) {
  testing::scripted_context ctx;
  run_now(ctx.run_rounds(testing::gossip(fail_member_two)));
  EXPECT_THAT(ctx.results, ElementsAre(Key("0/1"), Key("0/3")));
  EXPECT_THAT(ctx.failures, ElementsAre(Pair("0/2", "No reply."), Pair("4/0", "An earlier round failed.")));
}

TEST(rounds, each_point_of_a_sweep_has_its_own_population) {
  const auto one_point = std::make_shared<gossip_study>();
  const auto swept = sweep_over({{{{"x", 1}}, one_point}, {{{"x", 2}}, one_point}});
  testing::scripted_context ctx;
  ctx.run_shuffled(swept->run(ctx), 1);
  EXPECT_EQ(to_text(ctx.result_of("4/0/x=1")), testing::all_gossip);
  EXPECT_EQ(to_text(ctx.result_of("4/0/x=2")), testing::all_gossip);
  EXPECT_EQ(std::ranges::count(ctx.requests, "@x=2", &chat_request::binding), 7);
  EXPECT_EQ(std::ranges::count_if(ctx.rows.at(""), [](const json& row) { return row.at("x") == 2; }), 7);
}

}  // namespace
}  // namespace understudy::simulation
