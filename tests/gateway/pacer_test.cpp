#include "gateway/pacing/pacer.hpp"

#include <gtest/gtest.h>

#include <map>

#include "core/hash.hpp"
#include "core/json.hpp"
#include "tests/provider/rate_limit.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using testing::rate_limit;
using enum rate_limit::kind;

constexpr clock::time_point start_time{1000h + 300ms};
constexpr demand usual_demand{3000, 700, 400};

/// A provider, in simulated time, and an endless queue of calls.
struct simulated_provider {
  rate_limit::terms terms;
  /// What the provider counts against its limit for a call with 800 input tokens and this much output.
  std::function<double(double output)> count = [](double) { return 1; };
  clock::duration latency = 200ms;
  /// Of a hundred calls, how many get a 429 or a 500 for no reason.
  std::uint64_t random_fault_percent = 0;

  double counted = 0;
  double sent = 0;
  double refused = 0;

  void run(clock::duration length) {
    rate_limit limit{terms};
    pacer pacer;
    pacer.configure({.in_flight_max = 1024});
    std::multimap<clock::time_point, std::pair<pacer::permit, feedback>> replies;
    for (auto now = start_time; now < start_time + length; now += 1ms) {
      while (!replies.empty() && replies.begin()->first <= now) {
        const auto [permit, outcome] = replies.extract(replies.begin()).mapped();
        pacer.finish(now, permit, outcome);
      }
      while (pacer.next_start().value_or(clock::time_point::max()) <= now) {
        const auto permit = pacer.start(now, usual_demand);
        const auto outcome = receive(limit, now, permit.serial);
        replies.emplace(now + (outcome.answered ? latency : 20ms), std::pair{permit, outcome});
      }
    }
  }

  feedback receive(rate_limit& limit, clock::time_point now, std::uint64_t serial) {
    ++sent;
    if (const auto draw = seeded_number(serial, {"luck"}) % 100; draw < random_fault_percent) {
      return {.fault = fault{.cause = draw % 4 == 0 ? fault::kind::rate_limited : fault::kind::failed,
                             .retry_after = 10ms}};
    }
    const auto output = static_cast<std::int64_t>(50 + seeded_number(serial, {"output"}) % 100);
    const auto amount = count(static_cast<double>(output));
    http_headers headers;
    if (!limit.admit(now.time_since_epoch(), amount, headers)) {
      ++refused;
      return {
          .fault = fault{.cause = fault::kind::rate_limited, .retry_after = read_retry_after(headers, {})},
          .limits = limits_in_headers(headers)};
    }
    counted += amount;
    return {true, token_usage{.input = 800, .output = output}, {}, limits_in_headers(headers)};
  }
};

void expect_full_rate(simulated_provider provider, clock::duration length, double share_min = 0.95) {
  SCOPED_TRACE(fmt::format("kind {}, {} a second, enforced over {} s, stated for {} s",
                           static_cast<int>(provider.terms.enforced), provider.terms.per_second,
                           provider.terms.period_s, provider.terms.stated_period_s));
  provider.run(length);
  EXPECT_GE(provider.counted / (provider.terms.per_second * seconds{length}.count()), share_min);
  EXPECT_LT(provider.refused / provider.sent, 0.01);
}

TEST(pacer, holds_a_request_limit_however_it_is_enforced_and_stated) {
  for (const auto enforced : {bucket, fixed_window, sliding_window}) {
    for (const auto& [period, stated] : {std::pair{1.0, 1.0}, {1, 60}, {60, 60}}) {
      expect_full_rate({{enforced, 100, period, stated}}, 20s);
    }
    expect_full_rate({{enforced, 0.5, 60, 60}}, 5min);
  }
  expect_full_rate({.terms = {bucket, 50, 1, 60}, .latency = 3s}, 4min);
  expect_full_rate({{fixed_window, 10, 10, 10}}, 10min);
}

TEST(pacer, holds_a_token_limit_whatever_the_provider_counts) {
  const std::vector<std::function<double(double)>> counts{[](double) { return 800 + 400; },
                                                          [](double) { return 800; },
                                                          [](double output) { return 800 + output; }};
  for (const auto enforced : {bucket, fixed_window, sliding_window}) {
    for (const auto& count : counts) {
      SCOPED_TRACE(count(100));
      expect_full_rate({{enforced, 100'000, 1, 1, "tokens"}, count}, 20s);
      expect_full_rate({{enforced, 20'000, 60, 60, "tokens"}, count}, 2min);
    }
  }
}

TEST(pacer, finds_a_limit_that_shows_only_in_refusals) {
  for (const auto enforced : {bucket, fixed_window, sliding_window}) {
    expect_full_rate({{enforced, 100, 1, 1, ""}}, 5min, 0.9);
  }
}

TEST(pacer, finds_a_limit_of_a_longer_period_that_shows_only_in_refusals) {
  simulated_provider provider{{fixed_window, 10, 10, 10, ""}};
  provider.run(10min);
  EXPECT_GT(provider.counted, 0.9 * 10 * 600);
  EXPECT_LT(provider.refused / provider.sent, 0.1);
}

TEST(pacer, soon_forgets_a_burst_of_refusals_that_was_no_limit) {
  pacer pacer;
  pacer.configure({});
  std::vector<pacer::permit> permits;
  while (pacer.next_start()) {
    permits.push_back(pacer.start(start_time, usual_demand));
  }
  for (const auto& permit : permits) {
    pacer.finish(start_time, permit,
                 permit.serial <= 3
                     ? feedback{.answered = true}
                     : feedback{.fault = fault{.cause = fault::kind::rate_limited, .retry_after = 5s}});
  }
  pacer.start(start_time + 25s, usual_demand);
  EXPECT_LE(pacer.next_start().value(), start_time + 25s);
}

TEST(pacer, is_not_slowed_by_faults_that_come_at_random) {
  simulated_provider reliable{{bucket, 1e9}};
  auto faulty = reliable;
  faulty.random_fault_percent = 20;
  reliable.run(3s);
  faulty.run(3s);
  EXPECT_GT(faulty.counted, 0.5 * reliable.counted);
}

TEST(pacer, keeps_to_a_configured_limit_from_the_first_call) {
  pacer pacer;
  pacer.configure({.requests_per_minute = 60});
  pacer.start(start_time, usual_demand);
  EXPECT_NEAR(seconds{*pacer.next_start() - start_time}.count(), 1, 0.03);
}

TEST(pacer, looks_for_the_end_of_an_outage_with_one_call_at_a_time) {
  pacer pacer;
  pacer.configure({});
  auto now = start_time;
  int sent = 0;
  for (; now < start_time + 1min; now = std::max(now + 1ms, *pacer.next_start()), ++sent) {
    pacer.finish(now, pacer.start(now, usual_demand), {.fault = fault{}});
  }
  EXPECT_LT(sent, 60);
  const auto probe = pacer.start(now, usual_demand);
  EXPECT_EQ(pacer.next_start(), std::nullopt);
  pacer.finish(now, probe, {.answered = true});
  pacer.start(now, usual_demand);
  EXPECT_LE(pacer.next_start().value(), now);
}

TEST(rate_limits, are_read_in_every_providers_form) {
  const auto wait = [](const http_headers& headers, std::string_view error = "{}") {
    return read_retry_after(headers, json::parse(error));
  };
  EXPECT_EQ(wait({{"Retry-After", "1.5"}}), 1500ms);
  EXPECT_EQ(wait({{"retry-after", "2"}, {"retry-after-ms", "1250"}}), 1250ms);
  EXPECT_EQ(
      wait({{"retry-after", "Sat, 14 Mar 2026 09:27:00 GMT"}, {"date", "Sat, 14 Mar 2026 09:26:53 GMT"}}),
      7s);
  EXPECT_EQ(wait({}, R"({"details": [{}, {"retryDelay": "45.5s"}]})"), 45500ms);
  EXPECT_EQ(wait({}, R"({"message": "Please try again in 6m0.5s. Or not."})"), 360500ms);
  EXPECT_EQ(wait({{"retry-after", "soon"}}), std::nullopt);

  const auto named =
      limits_in_error(json::parse(R"json({"message": "on requests per min (RPM): Limit 500, Used 500",
      "details": [{"violations": [{"quotaId": "GenerateContentInputTokensPerModelPerMinute", "quotaValue": "250000"}]}]})json"));
  ASSERT_EQ(named.size(), 2);
  EXPECT_EQ(std::pair(named[0].counts, named[0].limit), std::pair(meter::requests, 500.0));
  EXPECT_EQ(std::pair(named[1].counts, named[1].limit), std::pair(meter::input_tokens, 250'000.0));
}

}  // namespace
}  // namespace understudy::gateway
