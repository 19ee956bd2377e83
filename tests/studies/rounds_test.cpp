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

/// Lists the members whose states it has been given, with "|" where it was published.
struct listing_board final : round_board {
  void post(std::size_t, member_id member, const json&) override { list += std::to_string(member); }
  void publish() override { list += '|'; }
  json save() const override { return list; }
  void restore(const json& saved) override { list = saved; }
  std::string figures() const override { return list; }

  std::string list;
};

TEST(rounds, a_bookmark_from_any_moment_posts_each_member_once_and_reads_no_result_twice) {
  const auto board = std::make_shared<listing_board>();
  const auto plan = std::make_shared<round_plan>(
      round_plan{.rounds = 2,
                 .scheduled = [](std::size_t round) { return std::vector<member_id>{round, 5, 7}; },
                 .unit_of = [](std::size_t, member_id) { return unit{}; },
                 .board = board});
  int reads = 0;
  const auto result_of = [&](const std::string&) { return json{{"read", ++reads}}; };
  json bookmark;
  for (bool is_finished = false; !is_finished;) {
    board->list.clear();
    round_cursor cursor{plan, bookmark};
    if (cursor.collected() < cursor.units().size) {
      cursor.collect(cursor.collected() + 1, result_of);
    } else {
      cursor.advance();
    }
    bookmark = cursor.bookmark();
    is_finished = cursor.is_finished();
  }
  EXPECT_EQ(board->list, "057|157|");
  EXPECT_EQ(reads, 6);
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
