#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "gateway/pacing/scheduler.hpp"
#include "tests/gateway/routes.hpp"

namespace understudy::gateway {
namespace {

TEST(pricing, no_usage_within_a_demand_costs_more_than_its_bound) {
  const auto price = route_to("anthropic/claude-haiku-5-5").price;
  EXPECT_TRUE(rc::check([&] {
    const auto up_to = [](std::int64_t most) {
      return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, most + 1));
    };
    const demand demand{up_to(300'000), 0, up_to(10'000)};
    token_usage usage{.input = up_to(demand.input_tokens_max), .output = up_to(demand.output_tokens_max)};
    usage.cache_write = up_to(demand.input_tokens_max - usage.input);
    usage.cached_input = up_to(demand.input_tokens_max - usage.all_input());
    RC_ASSERT(cost_of(usage, price).picousd <= cost_bound(demand, price).picousd);
    RC_ASSERT(2 * cost_of(usage, price.times(price.batch_factor)).picousd == cost_of(usage, price).picousd);
  }));
}

TEST(pricing, a_long_prompt_makes_the_whole_call_dearer) {
  const auto price = route_to("anthropic/claude-haiku-5-5").price;
  EXPECT_EQ(cost_of({.input = 100'000, .output = 1000}, price), money::from_usd(0.0105));
  EXPECT_EQ(cost_of({.input = 100'000, .cached_input = 20'000, .output = 1000}, price),
            money::from_usd(0.0535));
}

TEST(tariff, settles_by_the_tier_and_region_that_served_and_reserves_for_the_dearest_that_may) {
  const demand demand{100'000, 0, 0};
  const auto in_tier = [](std::string_view tier) {
    return tariff::of(route_to("openai/gpt-5.4-mini", fmt::format("[models.'*']\nservice_tier = '{}'", tier)),
                      "", false);
  };
  const auto served = [](std::string tier, bool is_regional = false) {
    return answer{
        .usage = token_usage{.input = 100'000}, .service_tier = std::move(tier), .is_regional = is_regional};
  };
  EXPECT_EQ(in_tier("flex").bound(demand), money::from_usd(0.075));
  EXPECT_EQ(in_tier("flex").cost(served("flex")), money::from_usd(0.0375));
  EXPECT_EQ(in_tier("flex").cost(served("default")), money::from_usd(0.075));
  EXPECT_EQ(in_tier("flex").cost(served("")), money::from_usd(0.075));
  EXPECT_EQ(in_tier("priority").bound(demand), money::from_usd(0.15));
  EXPECT_EQ(in_tier("priority").cost(served("")), money::from_usd(0.15));

  const auto claude = tariff::of(route_to("anthropic/claude-sonnet-5"), "", false);
  EXPECT_EQ(claude.cost(served("")), money::from_usd(0.2));
  EXPECT_EQ(claude.cost(served("", true)), money::from_usd(0.22));
  EXPECT_EQ(claude.bound(demand), money::from_usd(0.275));
}

TEST(pricing, reasoning_that_no_cap_bounds_is_reserved_for) {
  const auto reserved_output = [](std::string_view url, std::string_view model) {
    const auto route =
        route_to(fmt::format("p/{}", model), fmt::format("[providers.p]\nbase_url = '{}'\nfree = true", url));
    const auto demand = demand_of(request_of(), route.rules);
    return demand.output_tokens_max + demand.uncapped_tokens_max;
  };
  EXPECT_GT(reserved_output("https://any.invalid", "grok-4.7"), 100'000);
  EXPECT_GT(reserved_output("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen-plus"), 100'000);
  EXPECT_EQ(reserved_output("https://any.invalid", "grok-4-fast-non-reasoning"), 100);
  EXPECT_EQ(reserved_output("https://any.invalid", "qwen-plus"), 100);
}

TEST(call_key, never_changes_since_users_would_pay_again) {
  const auto route = route_to("openai/gpt-4.1");
  const label label{1000, "", 1, "user/scp", 0, {"review"}};
  EXPECT_EQ(call_key(route, request_of(), label),
            "0cb66a8237cf261b6eb3972a066d7481e51f600ebedb09747d5c22f79a59a947");
  EXPECT_EQ(call_key(route, {.texts_to_embed = {"hello"}}, label),
            "bf2b4565e85ade4933daf800fc43aa510f12863f1c62deae8e0de030d2672e79");
}

TEST(call_key, is_adapted_by_each_rule_that_bears_on_the_answer_and_by_no_other) {
  auto request = request_of({{role::system, "rules"}, {role::user, "one"}, {role::user, "two"}});
  request.temperature = 0.5;
  request.chat.schema = "{}";
  const auto adapted_by = [&](std::string_view line) {
    return adaptations_of(
        route_to("p/m", fmt::format("[providers.p]\nbase_url = 'http://p.invalid'\nfree = true\n{}", line)),
        request);
  };
  EXPECT_EQ(adapted_by("extra_headers.X-Team = 'a'\n[models.'*']\nseed = true\ncache_marks = "
                       "'key'\nservice_tier = 'flex'"),
            "");
  // These are hashed into keys, so they must never change.
  EXPECT_EQ(adapted_by("extra_body = {top_k = 4, min_p = 0.1}"), R"({"min_p":0.1,"top_k":4})");
  EXPECT_EQ(adapted_by("[models.'*']\ntemperature = 'refused'\njson_schema = false"),
            " temperature= schema=prompt");
  EXPECT_EQ(adapted_by("[models.'*']\nsystem_role = 'user'\nrole_order = 'any'"), " system=user order=any");
  request.has_default_cap = true;
  EXPECT_EQ(adapted_by("[models.'*']\ndefault_effort = 'low'"), " max_tokens=2148 effort=low");
}

TEST(demand, counts_the_text_of_extra_fields) {
  const auto input_bound = [](const std::string& setting) {
    return demand_of(request_of(), route_to("openai/gpt-6-luna", "[providers.openai]\n" + setting).rules)
        .input_tokens_max;
  };
  EXPECT_GE(input_bound(fmt::format("extra_body.instructions = '{:x<3000}'", "")), input_bound("") + 3000);
}

TEST(call_key, ignores_how_a_call_is_delivered) {
  auto other = request_of();
  other.in_batch = true;
  other.chat.shared_messages = 1;
  other.chat.step = {.bytes = 2, .is_last = false};
  other.cache = {{0}, "key"};
  EXPECT_EQ(call_key(route_to("openai/gpt-4.1"), request_of(), {}),
            call_key(route_to("openai/gpt-4.1", "[providers.openai]\nbase_url = 'http://elsewhere.invalid'"),
                     other, {}));
}

class scheduler_test : public ::testing::Test {
protected:
  std::shared_ptr<scheduler::queue> add_run(std::string id, int calls, std::optional<money> limit = {}) {
    auto queue = std::make_shared<scheduler::queue>(
        scheduler::queue{std::make_shared<run_account>(run_account{std::move(id)})});
    queue->run->open = true;
    queue->run->funds.set_limit(limit);
    queue->run->on_pause = [this](const pause_cause& cause) { pauses.push_back(cause.reason); };
    scheduler.set_route(*queue, route);
    while (calls-- > 0) {
      scheduler.enqueue(queue,
                        {demand, [this] { return is_needed; },
                         [this](auto ticket) {
                           ticket ? in_flight.push_back(*ticket) : refusals.push_back(ticket.error());
                         }},
                        false);
    }
    scheduler.dispatch({});
    return queue;
  }

  void finish_oldest(money charged = {}, const feedback& outcome = {.answered = true}) {
    const auto ticket = in_flight.front();
    in_flight.pop_front();
    ticket.reservation.settle(charged, 1);
    scheduler.finish({}, ticket, outcome);
    scheduler.dispatch({});
  }

  std::shared_ptr<gateway::route> route =
      std::make_shared<gateway::route>(route_to("openai/gpt-4.1", "[providers.openai]\nmax_in_flight = 8"));
  gateway::demand demand{1000, 250, 100};
  money bound = cost_bound(demand, route->price);
  gateway::scheduler scheduler;
  std::deque<scheduler::ticket> in_flight;
  std::vector<pause_reason> pauses;
  bool is_needed = true;
  std::vector<std::optional<std::string>> refusals;
};

TEST_F(scheduler_test, a_call_waits_for_others_to_settle_and_pauses_the_run_only_when_it_cannot_fit_alone) {
  const auto run = add_run("run", 100, bound * 3);
  EXPECT_EQ(in_flight.size(), 3);
  int answered = 0;
  for (; !in_flight.empty(); ++answered) {
    EXPECT_TRUE(pauses.empty());
    finish_oldest(money{bound.picousd / 4});
  }
  EXPECT_EQ(answered, 9);
  EXPECT_EQ(pauses, std::vector{pause_reason::budget});
}

TEST_F(scheduler_test, large_pictures_limit_the_calls_in_flight) {
  demand.picture_bytes = scheduler::picture_bytes_in_flight_max / 3;
  add_run("run", 10);
  EXPECT_EQ(in_flight.size(), 3);
  finish_oldest();
  EXPECT_EQ(in_flight.size(), 3);
}

TEST_F(scheduler_test, a_small_run_gets_the_next_free_slots_beside_a_huge_one) {
  add_run("huge", 1000);
  const auto small = add_run("small", 100);
  for (int i = 0; i < 4; ++i) {
    finish_oldest();
  }
  EXPECT_EQ(small->in_flight, 4);
}

TEST_F(scheduler_test, a_429_from_one_server_of_a_pool_holds_back_only_that_server) {
  route->provider.base_urls = {"busy", "free"};
  add_run("run", 100);
  finish_oldest({},
                {.fault = fault{.cause = fault::kind::rate_limited, .retry_after = std::chrono::seconds{5}}});
  ASSERT_EQ(in_flight.size(), 8);
  EXPECT_EQ(in_flight.back().base_url, "free");
}

TEST_F(scheduler_test, settings_that_were_read_earlier_do_not_replace_later_ones) {
  const auto earlier = route;
  route = std::make_shared<gateway::route>(*earlier);
  route->provider.read_at += std::chrono::seconds{1};
  route->provider.in_flight_max = 2;
  add_run("later", 0);
  route = earlier;
  add_run("earlier", 5);
  EXPECT_EQ(in_flight.size(), 2);
}

TEST_F(scheduler_test, a_call_that_is_no_longer_needed_needs_no_money) {
  is_needed = false;
  add_run("run", 3, money{});
  EXPECT_EQ(refusals, std::vector<std::optional<std::string>>(3));
  EXPECT_TRUE(pauses.empty());
}

TEST_F(scheduler_test, a_call_is_reserved_at_the_price_of_its_day_and_not_of_the_settings) {
  route = std::make_shared<gateway::route>(route_to("gemini/gemini-3.8-flash"));
  for (const auto* day : {"day/2026-12-31", "day/2027-01-01"}) {
    scheduler.set_day(std::make_shared<day_budget>(day_budget{day}));
    add_run(day, 1);
  }
  EXPECT_EQ(in_flight.at(1).reservation.amount, in_flight.at(0).reservation.amount * 2);
  const answer result{.usage = token_usage{.input = 1'000'000}};
  EXPECT_EQ(in_flight.at(0).tariff.cost(result), money::from_usd(0.75));
  EXPECT_EQ(in_flight.at(1).tariff.cost(result), money::from_usd(1.5));
}

TEST_F(scheduler_test, runs_share_a_pace_if_they_share_a_key) {
  const auto first = add_run("first", 0);
  EXPECT_EQ(add_run("second", 0)->pacer, first->pacer);
  route->api_key = "another";
  EXPECT_NE(add_run("third", 0)->pacer, first->pacer);
}

TEST(server_pool, spreads_by_load_rests_a_dead_server_and_brings_it_back) {
  using namespace std::chrono_literals;
  server_pool pool{{"a", "b"}};
  const clock::time_point now{1h};
  EXPECT_EQ(pool.acquire(now), 0);
  EXPECT_EQ(pool.acquire(now), 1);
  pool.release(now, 1, {.fault = fault{fault::kind::unreachable}});
  EXPECT_EQ(pool.acquire(now), 0);

  EXPECT_EQ(pool.acquire(now + 1s), 1);
  EXPECT_EQ(pool.acquire(now + 1s), 0) << "one trial call is enough";
  pool.release(now + 1s, 1, {.answered = true});
  EXPECT_EQ(pool.acquire(now + 1s), 1);
  EXPECT_EQ(pool.acquire(now + 1s), 1);
}

}  // namespace
}  // namespace understudy::gateway
