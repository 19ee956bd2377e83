#include <gtest/gtest.h>

#include "gateway/pacing/pacer.hpp"
#include "gateway/pacing/retry.hpp"
#include "tests/gateway/routes.hpp"

// The numbered cases are failures that users of other LLM clients have reported. The rest are in
// tests/programs.
namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using kind = fault::kind;

constexpr clock::time_point noon{12h};

fault fault_in(int status, std::string body, http_headers headers = {}) {
  return openai_chat.decode({status, std::move(headers), std::move(body)}).error();
}

retry_decision first_decision_on(const fault& fault) {
  call_history history;
  queue_health health;
  return decide_retry(fault, history, health, noon, 2min);
}

TEST(known_failure, 02_cache_writes_are_not_charged_as_input_too) {
  const auto result = anthropic_messages.decode({200, {}, R"({"content": [], "stop_reason": "end_turn",
      "usage": {"input_tokens": 3, "cache_creation_input_tokens": 12304, "cache_read_input_tokens": null, "output_tokens": 550}})"});
  EXPECT_EQ(cost_of(result->usage.value(), route_to("anthropic/claude-sonnet-4").price),
            money::from_usd(0.054399));

  const auto as_openai =
      openai_chat.decode({200, {}, R"({"choices": [{"message": {}}], "usage": {"prompt_tokens": 12307,
      "completion_tokens": 550, "prompt_tokens_details": {"cache_write_tokens": 12304}}})"});
  EXPECT_EQ(as_openai->usage, result->usage);
}

TEST(known_failure, 04_thinking_that_shows_only_in_the_total_is_billed) {
  const auto result = openai_chat.decode({200, {}, R"({"choices": [{"message": {}}],
      "usage": {"prompt_tokens": 14, "completion_tokens": 198, "total_tokens": 617}})"});
  EXPECT_EQ(result->usage->output, 198 + 405);
}

TEST(known_failure, 06_a_daily_quota_pauses_and_a_minutes_does_not) {
  const auto refusal = [](std::string_view quota) {
    return fault_in(
        429,
        fmt::format(
            R"([{{"error": {{"code": 429, "message": "You exceeded your current quota, please check your plan and billing details.",
        "details": [{{"violations": [{{"quotaId": "{}"}}]}}, {{"retryDelay": "12s"}}]}}}}])",
            quota));
  };
  EXPECT_EQ(std::get<pause_reason>(first_decision_on(refusal("GenerateRequestsPerDayPerProjectPerModel"))),
            pause_reason::credit);
  EXPECT_EQ(refusal("GenerateRequestsPerMinutePerProjectPerModel").cause, kind::rate_limited);
}

TEST(known_failure, 07_request_too_large_is_final_only_if_it_can_never_fit) {
  const auto refusal = [](int limit, int requested) {
    return fault_in(
        429,
        fmt::format(
            R"({{"error": {{"message": "Request too large on tokens per min (TPM): Limit {}, Requested {}."}}}})",
            limit, requested));
  };
  EXPECT_EQ(refusal(250'000, 546).cause, kind::rate_limited);
  EXPECT_EQ(refusal(30'000, 45'411).cause, kind::rejected);
}

TEST(known_failure, 08_output_tokens_have_their_own_limit_and_a_429_cools_the_queue_at_no_cost_to_the_call) {
  pacer pacer;
  pacer.configure({});
  const demand demand{4000, 1000, 1000};
  const auto limits = limits_in_headers({{"anthropic-ratelimit-input-tokens-limit", "600000"},
                                         {"anthropic-ratelimit-output-tokens-limit", "6000"}});
  pacer.finish(noon, pacer.start(noon, demand),
               {true, token_usage{.input = 1000, .output = 500}, {}, limits});
  EXPECT_NEAR(seconds{*pacer.next_start() - noon}.count(), 5, 0.2);

  const auto refusal = fault_in(429, "", {{"retry-after", "30"}});
  pacer.finish(noon + 6s, pacer.start(noon + 6s, demand), {.fault = refusal});
  EXPECT_EQ(pacer.next_start(), noon + 36s);

  call_history history;
  queue_health health;
  for (int i = 0; i < 1000; ++i, health.answered()) {
    ASSERT_TRUE(
        std::holds_alternative<retry_after>(decide_retry(refusal, history, health, noon + i * 1s, 2min)));
  }
}

TEST(known_failure, 09_limits_of_minus_one_are_absent_and_there_is_still_a_back_off) {
  const http_headers headers{{"x-ratelimit-limit-tokens", "-1"},
                             {"x-ratelimit-remaining-tokens", "-1"},
                             {"x-ratelimit-reset-tokens", "0"},
                             {"retry-after", "0"}};
  EXPECT_TRUE(limits_in_headers(headers).empty());
  pacer pacer;
  pacer.configure({});
  pacer.finish(noon, pacer.start(noon, {}), {.fault = fault_in(429, "", headers)});
  EXPECT_EQ(pacer.next_start(), noon + 250ms);
}

TEST(known_failure, 10_an_error_inside_a_200_is_sorted_by_its_own_code) {
  EXPECT_EQ(fault_in(200, R"({"error": {"code": 429, "message": "upstream"}})").cause, kind::rate_limited);
  EXPECT_EQ(fault_in(200, R"({"choices": [{"message": {"content": null}, "error": {"code": 402}}]})").cause,
            kind::credit);
  for (const auto* empty_body : {" \n", "{}", R"({"choices": []})", "<html>",
                                 R"({"choices": [{"message": {}, "finish_reason": "error"}]})"}) {
    EXPECT_TRUE(fault_in(200, empty_body).cause == kind::failed && fault_in(200, empty_body).maybe_billed)
        << empty_body;
  }
}

TEST(known_failure, 11_overload_in_mid_stream_is_retried_and_accounted_for) {
  const auto fault = anthropic_messages
                         .decode(streamed(R"(event: content_block_delta
data: {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "half"}}

event: error
data: {"type": "error",
data:  "error": {"type": "overloaded_error", "message": "Overloaded"}}

)"))
                         .error();
  EXPECT_EQ(fault.cause, kind::overloaded);
  EXPECT_TRUE(fault.maybe_billed);
}

TEST(known_failure, 18_reasoning_that_used_the_whole_cap_is_billed_and_is_no_answer) {
  const auto result =
      openai_chat
          .decode(
              {200,
               {},
               R"({"choices": [{"message": {"content": null, "reasoning": "hm"}, "finish_reason": "length"}],
      "usage": {"prompt_tokens": 5, "completion_tokens": 100}})"})
          .value();
  EXPECT_EQ(result.reply.text, "");
  EXPECT_EQ(result.reply.end, ending::cut_off);
  EXPECT_EQ(result.usage->output, 100);
}

TEST(known_failure, 19_roles_are_put_in_order_a_template_error_is_final_and_other_500s_are_bounded) {
  const auto request = request_of({{role::system, "a"},
                                   {role::system, "b"},
                                   {role::user, "c"},
                                   {role::assistant, " "},
                                   {role::system, "d"}});
  const auto turns_for = [&](std::string_view model, std::string_view config = "") {
    return to_text(body_for(route_to(model, config), request).at("messages"));
  };
  EXPECT_EQ(turns_for("ollama/mistral"),
            R"([{"role":"system","content":"a\n\nb"},{"role":"user","content":"c\n\nd"}])");
  EXPECT_EQ(turns_for("ollama/gemma3"), R"([{"role":"user","content":"a\n\nb\n\nc\n\nd"}])");
  EXPECT_EQ(json::parse(turns_for("ollama/any", "[models.'*/any']\nrole_order = 'any'")).size(), 4);
  EXPECT_EQ(fault_in(500, R"({"error": {"message": "Jinja Exception: roles must alternate"}})").cause,
            kind::rejected);

  call_history history;
  queue_health health;
  int attempts = 1;
  for (health.answered();
       std::holds_alternative<retry_after>(decide_retry(fault_in(500, ""), history, health, noon, 2min));
       health.answered()) {
    ++attempts;
  }
  EXPECT_EQ(attempts, own_failures_max);
}

TEST(known_failure, 20_a_full_shared_context_halves_the_calls_in_flight) {
  const auto crowded = fault_in(500, R"({"error": {"message": "Context size has been exceeded."}})");
  EXPECT_EQ(fault_in(400, R"({"error": {"type": "exceed_context_size_error"}})").cause, kind::rejected);

  pacer pacer;
  pacer.configure({.in_flight_max = 4});
  const auto calls_started = [&](const feedback& outcome) {
    std::vector<pacer::permit> permits;
    while (pacer.next_start()) {
      permits.push_back(pacer.start(noon, {}));
    }
    std::ranges::for_each(permits, [&](const auto& permit) { pacer.finish(noon, permit, outcome); });
    return permits.size();
  };
  EXPECT_EQ(calls_started({.fault = crowded}), 4);
  EXPECT_EQ(calls_started({.answered = true}), 2);
  EXPECT_EQ(calls_started({.answered = true}), 2);
}

TEST(faults, are_sorted_into_retry_fail_and_pause) {
  struct example {
    int status;
    std::string body;
    kind cause;
    bool maybe_billed;
  };
  const std::vector<example> examples{
      {502, "<html>Bad gateway</html>", kind::overloaded, true},
      {503, "", kind::overloaded, false},
      {529, R"({"type": "error", "error": {"type": "overloaded_error"}})", kind::overloaded, false},
      {504, "", kind::failed, true},
      {408, "", kind::failed, true},
      {400, R"({"error": {"code": "context_length_exceeded"}})", kind::rejected, false},
      {400, R"({"error": {"code": "content_filter"}})", kind::rejected, true},
      {403, R"({"error": {"message": "Your input was flagged"}})", kind::rejected, false},
      {400, R"({"error": {"message": "Your credit balance is too low"}})", kind::credit, false},
      {429, R"({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})", kind::credit, false},
      {402, "", kind::credit, false},
      {401, "", kind::credentials, false},
      {400, R"([{"error": {"message": "API key not valid."}}])", kind::credentials, false},
      {404, R"({"error": "model not found"})", kind::misconfigured, false},
      {400, R"({"error": {"code": "unsupported_parameter"}})", kind::misconfigured, false},
      {307, "", kind::misconfigured, false},
  };
  for (const auto& [status, body, cause, maybe_billed] : examples) {
    const auto fault = fault_in(status, body);
    EXPECT_EQ(std::pair(fault.cause, fault.maybe_billed), std::pair(cause, maybe_billed)) << status << body;
  }
}

TEST(faults, time_outs_fail_a_unit_soon_only_if_no_other_call_has_them) {
  const auto attempts_beside = [](std::uint64_t failures_of_others) {
    call_history history;
    queue_health health{.answers = 100, .failures = failures_of_others};
    int attempts = 1;
    for (health.answered();
         std::holds_alternative<retry_after>(decide_retry({kind::timeout}, history, health, noon, 2min));
         health.answered()) {
      ++attempts;
    }
    return attempts;
  };
  EXPECT_EQ(attempts_beside(0), 3);
  EXPECT_EQ(attempts_beside(20), own_failures_max);
}

TEST(faults, an_outage_pauses_the_run_and_fails_no_unit) {
  std::vector<call_history> calls(10);
  queue_health health;
  health.answered();
  auto now = noon;
  retry_decision last;
  for (std::size_t i = 0; std::holds_alternative<retry_after>(last); ++i, now += 100ms) {
    last = decide_retry(fault_in(500, ""), calls[i % calls.size()], health, now, 2min);
  }
  EXPECT_EQ(std::get<pause_reason>(last), pause_reason::provider);
  EXPECT_NEAR(seconds{now - noon}.count(), 120, 1);
}

}  // namespace
}  // namespace understudy::gateway
