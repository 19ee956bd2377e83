#include "gateway/sending/prompt_cache.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/text.hpp"
#include "gateway/forecast.hpp"
#include "tests/gateway/routes.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr prompt_cache::time_point first_call_time{1h};

/// The call that follows that many answers. The last 7 bytes of its question are not remembered.
call interview_call(std::string_view model, std::size_t answers, std::string schema, bool is_last = false,
                    std::string_view config = "") {
  auto request = request_of({{role::system, std::string(5000, 'p')}});
  auto& chat = request.chat;
  for (std::size_t number = 0; number < answers; ++number) {
    chat.messages.insert(chat.messages.end(), {{role::user, "Why?"}, {role::assistant, "So."}});
  }
  chat.messages.push_back({role::user, "Why? Reply."});
  chat.schema = std::move(schema);
  chat.step = {chat.messages.size() - 1, 4, is_last};
  chat.is_schema_optional = true;
  return {.run = "run",
          .unit = "unit",
          .model = std::string{model},
          .request = std::move(request),
          .route = std::make_shared<route>(route_to(model, config))};
}

std::vector<std::size_t> marks_when_sent(prompt_cache& cache, call sent, prompt_cache::duration after = {}) {
  sent.request.cache = cache.plan(first_call_time + after, sent, {});
  cache.record(first_call_time + after, sent);
  return sent.request.cache.value().marked_messages;
}

constexpr std::string_view claude_model = "anthropic/claude-sonnet-5";

call with_required_schema(call sent) {
  sent.request.chat.is_schema_optional = false;
  return sent;
}

TEST(prompt_cache, a_call_reads_the_one_before_whatever_its_schema_and_the_last_writes_nothing) {
  prompt_cache cache;
  EXPECT_THAT(marks_when_sent(cache, interview_call(claude_model, 0, "1")), ElementsAre(1));
  EXPECT_THAT(marks_when_sent(cache, interview_call(claude_model, 1, "2")), ElementsAre(1, 3));
  EXPECT_THAT(marks_when_sent(cache, interview_call(claude_model, 2, "3", true)), ElementsAre(3));
}

TEST(prompt_cache, a_call_whose_schema_comes_before_its_messages_neither_reads_nor_writes) {
  prompt_cache cache;
  marks_when_sent(cache, interview_call(claude_model, 0, "1"));
  EXPECT_THAT(marks_when_sent(cache, with_required_schema(interview_call(claude_model, 1, "1"))), IsEmpty());
  constexpr std::string_view in_prompt = "[models.'*']\njson_schema = false";
  EXPECT_THAT(
      marks_when_sent(cache, with_required_schema(interview_call(claude_model, 1, "1", false, in_prompt))),
      ElementsAre(1, 3));
}

TEST(prompt_cache, a_schema_is_left_out_only_if_it_is_optional_and_the_call_uses_the_cache) {
  const auto has_schema = [](call sent, bool uses_cache) {
    if (uses_cache) {
      sent.request.cache = prompt_cache{}.plan(first_call_time, sent, {});
    }
    return contains(to_text(body_for(*sent.route, sent.request)), "the_property");
  };
  for (const auto* config : {"", "[models.'*']\njson_schema = false"}) {
    for (const auto* model : {"anthropic/claude-sonnet-5", "openai/gpt-6-luna", "openai/gpt-5.4"}) {
      const auto sent = interview_call(model, 1, R"({"properties":{"the_property":{}}})", false, config);
      EXPECT_FALSE(has_schema(sent, true)) << model;
      EXPECT_TRUE(has_schema(sent, false)) << model;
      EXPECT_TRUE(has_schema(with_required_schema(sent), true)) << model;
    }
  }
}

TEST(prompt_cache, a_prompt_that_is_too_short_to_cache_has_no_routing_key) {
  auto sent = interview_call("openai/gpt-5.4", 1, "");
  EXPECT_NE(prompt_cache{}.plan(first_call_time, sent, {}).routing_key, "");
  sent.request.chat.messages.front().text = "A short persona.";
  sent.request.cache = prompt_cache{}.plan(first_call_time, sent, {});
  EXPECT_FALSE(body_for(*sent.route, sent.request).contains("prompt_cache_key"));
}

TEST(prompt_cache, nothing_is_marked_that_has_expired_or_would_before_it_is_read) {
  prompt_cache cache;
  const auto first = interview_call(claude_model, 0, "1");
  EXPECT_THAT(cache.plan(first_call_time, first, 6min).marked_messages, IsEmpty());
  EXPECT_THAT(marks_when_sent(cache, first), ElementsAre(1));
  EXPECT_THAT(marks_when_sent(cache, interview_call(claude_model, 3, "1", true), 6min), IsEmpty());
}

TEST(prompt_cache, only_a_long_shared_prefix_that_is_not_cached_makes_calls_wait) {
  prompt_cache cache;
  auto sibling = interview_call("openai/gpt-6-luna", 1, "1", true);
  sibling.request.chat.shared_messages = 3;
  EXPECT_TRUE(cache.unwritten_shared_prefix(first_call_time, sibling));
  // The shared text ends with the assistant's words, which take no breakpoint.
  EXPECT_THAT(marks_when_sent(cache, sibling), ElementsAre(1));
  EXPECT_FALSE(cache.unwritten_shared_prefix(first_call_time + 29min, sibling));
  EXPECT_TRUE(cache.unwritten_shared_prefix(first_call_time + 31min, sibling));

  sibling.request.chat.messages.front().text = "A short persona.";
  EXPECT_FALSE(cache.unwritten_shared_prefix(first_call_time, sibling));
  EXPECT_FALSE(prompt_cache::applies_to(interview_call("ollama/qwen3", 1, "1")));
}

TEST(prompt_cache, a_mark_stands_before_the_text_that_is_not_remembered) {
  const auto question_sent_to = [](std::string_view model) {
    auto sent = interview_call(model, 0, "");
    sent.request.cache = prompt_cache{}.plan(first_call_time, sent, {});
    return to_text(body_for(*sent.route, sent.request).at("messages").back().at("content"));
  };
  EXPECT_EQ(
      question_sent_to(claude_model),
      R"([{"type":"text","text":"Why?","cache_control":{"type":"ephemeral"}},{"type":"text","text":" Reply."}])");
  EXPECT_EQ(
      question_sent_to("openai/gpt-6-luna"),
      R"([{"type":"text","text":"Why?","prompt_cache_breakpoint":{"mode":"explicit"}},{"type":"text","text":" Reply."}])");
  EXPECT_EQ(question_sent_to("openai/gpt-5.4"), R"("Why? Reply.")");
}

TEST(forecast, counts_a_conversation_as_read_or_written_only_if_it_is_long_enough_to_cache) {
  const auto share_of_plain_cost = [](estimate_bound side, std::size_t persona_bytes) {
    auto sent = interview_call(claude_model, 1, "");
    sent.request.chat.messages.front().text.resize(persona_bytes);
    forecast cached{side};
    cached.add(sent.request, *sent.route, 1);
    sent.request.chat.step.reset();
    forecast plain{side};
    plain.add(sent.request, *sent.route, 1);
    return cached.cost_usd / plain.cost_usd;
  };
  EXPECT_LT(share_of_plain_cost(estimate_bound::low, 5000), 0.2);
  EXPECT_GT(share_of_plain_cost(estimate_bound::high, 5000), 1.15);
  EXPECT_EQ(share_of_plain_cost(estimate_bound::low, 500), 1);
  EXPECT_EQ(share_of_plain_cost(estimate_bound::high, 500), 1);
}

}  // namespace
}  // namespace understudy::gateway
