// The batch state machine, driven through `call_gateway` with a scripted transport, virtual time and a real
// journal.
#include "tests/provider/batches.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "gateway/gateway.hpp"
#include "tests/gateway/routes.hpp"
#include "tests/gateway/scripted_transport.hpp"
#include "tests/gateway/virtual_time.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using testing::vendor;
using batch_sizes = std::vector<std::size_t>;

/// Each answer reports 10 input and 5 output tokens. They cost $2 and $4 a million, and half of that in a
/// batch.
money cost_of_answers(int count) {
  return money::from_usd(20e-6) * count;
}

/// One run. Like a run's actor, it asks for its parked calls again whenever a batch ends.
class batch_run : public ::testing::Test {
protected:
  enum class submission { succeeds, reply_is_lost, request_is_lost };

  batch_run() { journal.commit(std::move(store::transaction{}.put_state_record("run", {}))); }

  void open(int input_price = 2) {
    const auto config = fmt::format(
        "[providers.p]\napi = '{}'\nbase_url = 'https://p.invalid'\npatience_s = 600\n[prices.'p/m']\ninput "
        "= {}\noutput = 4\nbatch_factor = 0.5",
        style == vendor::openai ? "openai" : "anthropic", input_price);
    gateway->open({.plan = std::make_shared<account_plan>(
                       account_plan{"run", 0, {{"p/m", std::make_shared<route>(route_to("p/m", config))}}}),
                   .on_pause = [this](const pause_cause& cause) { pauses.push_back(cause.reason); },
                   .on_batch_end = [this](const std::string&) { mailbox.post([this] { ask_again(); }); }});
  }

  /// Opening the run announces room in a batch, upon which the calls are first asked for.
  void start(int calls) {
    open();
    for (int number = 0; number < calls; ++number) {
      auto request = request_of({{role::user, fmt::format("question {:03}", number)}});
      request.in_batch = true;
      const auto key = call_key({}, request, {});
      parked.push_back(
          std::make_shared<call>(call{"run", "unit", "p/m", {.key = key, .sequence = number}, request}));
    }
  }

  /// Drops all that the gateway has in memory, and opens the run again.
  void restart(int input_price = 2) {
    gateway.emplace(mailbox, gateway_dependencies{journal, transport});
    open(input_price);
  }

  store::tally totals() const { return journal.latest().totals("run"); }

  batch_sizes submitted() const {
    batch_sizes sizes;
    std::ranges::transform(provider.submitted(), std::back_inserter(sizes),
                           [](const auto& calls) { return calls.size(); });
    return sizes;
  }

  /// Checks that this many calls were answered and paid for once, and that nothing else is charged or
  /// reserved.
  void expect_settled(int count) const {
    EXPECT_EQ(answers, count);
    EXPECT_EQ(totals().spent, cost_of_answers(count));
    EXPECT_EQ(totals().unconfirmed, money{});
    EXPECT_EQ(totals().in_batches, money{});
    EXPECT_EQ(journal.latest().totals("day/2026-06-01").spent, totals().spent);
    EXPECT_TRUE(journal.latest().batches().empty());
    EXPECT_TRUE(pauses.empty());
  }

  vendor style = vendor::openai;
  submission next_submission = submission::succeeds;
  /// What the journal held in reserve for batches when each submission was sent.
  std::vector<money> reserved_at_submission;
  std::vector<std::shared_ptr<const call>> parked;
  int answers = 0;
  std::vector<pause_reason> pauses;

  testing::scratch_folder folder;
  store::journal journal{folder / "store"};
  virtual_time time{journal};
  gateway::mailbox mailbox = time.new_mailbox();
  testing::scripted_batches provider{
      [](const testing::chat_request& request) {
        return testing::json_response(
            200, testing::reply_body(request, {"Yes.", ending::complete, {.input = 10, .output = 5}}));
      },
      [this] { return time.utc_now(); }};
  scripted_transport transport{[this](const http_request& request) { return respond(request); }};
  std::optional<call_gateway> gateway{std::in_place, mailbox, gateway_dependencies{journal, transport}};

private:
  net::response_result respond(const http_request& request) {
    auto outcome = submission::succeeds;
    if (request.method == "POST" && request.target.ends_with("/batches")) {
      reserved_at_submission.push_back(totals().in_batches);
      std::swap(outcome, next_submission);
    }
    if (outcome != submission::request_is_lost) {
      auto response = provider.handle(style, request, split(request.target, '?').front()).value();
      if (outcome == submission::succeeds) {
        return response;
      }
    }
    return unexpected{net::transport_error{net::transport_error::kind::timeout, true, "timed out"}};
  }

  void ask_again() {
    for (const auto& call : std::exchange(parked, {})) {
      tasks_.start(ask(call));
    }
  }

  task<> ask(std::shared_ptr<const call> call) {
    const auto result = co_await gateway->answer(call);
    if (result) {
      ++answers;
    } else if (result.error().ends == call_failure::scope::parked) {
      parked.push_back(call);
    } else {
      ADD_FAILURE() << result.error().message;
    }
  }

  task_scope tasks_;
};

class batch_run_at : public batch_run, public ::testing::WithParamInterface<vendor> {
protected:
  batch_run_at() { style = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(each_vendor, batch_run_at, ::testing::Values(vendor::openai, vendor::anthropic),
                         [](const auto& info) {
                           return info.param == vendor::openai ? "openai" : "anthropic";
                         });

TEST_P(batch_run_at, is_reserved_on_disk_then_submitted_polled_and_settled) {
  provider.set_rules({.held = true});
  start(3);
  time.advance(400ms);
  EXPECT_TRUE(submitted().empty()) << "more calls may still come";

  time.advance(1h);
  EXPECT_EQ(submitted(), batch_sizes{3});
  EXPECT_GT(totals().in_batches, cost_of_answers(3));
  EXPECT_EQ(reserved_at_submission, std::vector{totals().in_batches});
  EXPECT_EQ(answers, 0);

  provider.set_rules({});
  time.advance(1min);
  EXPECT_EQ(submitted(), batch_sizes{3});
  expect_settled(3);
}

TEST_F(batch_run, calls_with_pictures_wait_for_submissions_and_not_for_results) {
  provider.set_rules({.held = true});
  start(40);
  const picture shown{"abc", "image/png", 64, 64, 3, "", std::make_shared<const std::string>("QUJD")};
  for (auto& waiting : parked) {
    auto large = std::make_shared<call>(*waiting);
    large->request.chat.messages.back().pictures = {shown};
    // The room for such replies fills a batch with 17 calls, as large pictures would.
    large->request.max_tokens = 1'000'000;
    waiting = large;
  }
  time.advance(1s);
  EXPECT_EQ(submitted(), (batch_sizes{17, 17, 1}));
  time.advance(10s);
  EXPECT_EQ(submitted(), (batch_sizes{17, 17, 1, 5}));

  provider.set_rules({});
  time.advance(1min);
  expect_settled(40);
}

TEST_P(batch_run_at, is_settled_at_the_reserved_price_though_prices_rise) {
  provider.set_rules({.held = true});
  start(3);
  time.advance(1min);
  open(200);
  provider.set_rules({});
  time.advance(1min);
  expect_settled(3);
}

TEST_P(batch_run_at, is_resumed_after_a_restart_at_the_reserved_price) {
  provider.set_rules({.held = true});
  start(3);
  time.advance(1min);
  restart(200);
  provider.set_rules({});
  time.advance(1min);
  EXPECT_EQ(submitted(), batch_sizes{3});
  expect_settled(3);
}

TEST_P(batch_run_at, is_found_in_the_list_if_the_reply_to_its_submission_is_lost) {
  next_submission = submission::reply_is_lost;
  start(3);
  time.advance(1h);
  EXPECT_EQ(reserved_at_submission.size(), 1);
  expect_settled(3);
}

TEST_P(batch_run_at, is_sent_again_only_after_it_has_stayed_absent_for_a_sixth_of_the_patience) {
  next_submission = submission::request_is_lost;
  start(3);
  time.advance(100s);
  EXPECT_EQ(reserved_at_submission.size(), 1);
  EXPECT_TRUE(contains(gateway->activity("run").notice, "Looking for a batch"));

  time.advance(30s);
  ASSERT_EQ(reserved_at_submission.size(), 2);
  EXPECT_EQ(reserved_at_submission.back(), reserved_at_submission.front());
  EXPECT_EQ(submitted(), batch_sizes{3});
  expect_settled(3);
}

TEST_P(batch_run_at, takes_no_results_from_another_users_batch_of_the_same_size) {
  provider.add_foreign_batch(style, 3);
  next_submission = submission::request_is_lost;
  start(3);
  time.advance(1h);
  EXPECT_EQ(submitted(), batch_sizes{3});
  expect_settled(3);
}

TEST_P(batch_run_at, keeps_the_answers_of_an_expired_batch_and_sends_only_the_rest_again) {
  provider.set_rules({.outcome_of = [](const testing::chat_request& request, std::size_t batch) {
    return testing::batch_call_outcome{.expires = batch == 0 && request.turns().front() < "question 002"};
  }});
  start(5);
  time.advance(1min);
  EXPECT_EQ(submitted(), (batch_sizes{5, 2}));
  expect_settled(5);
}

TEST_P(batch_run_at, pauses_after_three_batches_with_no_result) {
  provider.set_rules(
      {.outcome_of = [](const auto&, std::size_t) { return testing::batch_call_outcome{.expires = true}; }});
  start(4);
  time.advance(1h);
  EXPECT_EQ(submitted(), (batch_sizes{4, 4, 4}));
  EXPECT_EQ(pauses, std::vector{pause_reason::provider});
  EXPECT_EQ(totals().charged() + totals().in_batches, money{});
}

TEST_P(batch_run_at, is_cancelled_with_its_run_and_pays_for_the_calls_that_were_answered) {
  provider.set_rules({.held = true});
  start(4);
  time.advance(1h);
  gateway->close("run", false);
  time.advance(0s);
  EXPECT_EQ(provider.cancelled(), 1) << "it does not wait for the next poll";

  time.advance(1min);
  EXPECT_EQ(std::ranges::count_if(
                parked, [&](const auto& call) { return journal.latest().has_answer(call->use.key); }),
            2);
  EXPECT_EQ(totals().spent, cost_of_answers(2));
  EXPECT_EQ(totals().unconfirmed + totals().in_batches, money{});
  EXPECT_TRUE(journal.latest().batches().empty());
}

TEST_P(batch_run_at, is_not_submitted_if_its_run_is_closed_first) {
  start(4);
  time.advance(100ms);
  gateway->close("run", false);
  time.advance(1min);
  EXPECT_TRUE(reserved_at_submission.empty());
  EXPECT_EQ(totals(), store::tally{});
}

TEST_F(batch_run, is_halved_until_it_fits_the_providers_queue) {
  // The provider counts 6 tokens for each call.
  provider.set_rules({.queued_tokens_max = 12});
  start(8);
  time.advance(1h);
  ASSERT_GE(submitted().size(), 3);
  EXPECT_EQ(submitted()[0], 8);
  EXPECT_EQ(submitted()[1], 4);
  EXPECT_EQ(submitted()[2], 2);
  expect_settled(8);
}

TEST_F(batch_run, has_at_most_500_calls_until_one_has_been_answered) {
  provider.set_rules({.held = true});
  start(1100);
  time.advance(1min);
  EXPECT_EQ(submitted(), batch_sizes{500});

  provider.set_rules({});
  time.advance(1min);
  EXPECT_EQ(submitted(), (batch_sizes{500, 600}));
  expect_settled(1100);
}

}  // namespace
}  // namespace understudy::gateway
