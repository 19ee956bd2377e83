#include "gateway/dialects/reply_checks.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"
#include "tests/gateway/routes.hpp"

namespace understudy::gateway {
namespace {

/// Each sentence has 55 bytes, and 12 tokens in SmolLM2's tokeniser.
request request_of_sentences(std::size_t count) {
  return request_of({{role::user, join(std::vector<std::string>(
                                           count, "The kettle boils quickly, but its lid is rather loose."),
                                       " ")}});
}

answer answer_with_input_tokens(std::int64_t input_tokens) {
  return {{"Fine."}, token_usage{.input = input_tokens, .output = 2}};
}

TEST(reply_checks, usage_that_cannot_be_true_is_unknown) {
  const auto route = route_to("openrouter/openai/gpt-oss-120b");
  const auto is_trusted = [&](token_usage usage, std::optional<money> cost = {}) {
    return checked_against(route, request_of(), answer{{"Some text."}, usage, cost})
        .value()
        .usage.has_value();
  };
  EXPECT_TRUE(is_trusted({.input = 5, .output = 3}));
  EXPECT_TRUE(is_trusted({.input = 5, .output = 5000})) << "a provider may ignore the cap";
  EXPECT_FALSE(is_trusted({.input = 5, .output = 0}));
  EXPECT_FALSE(is_trusted({.input = 5, .output = std::int64_t{1} << 32}));
  EXPECT_FALSE(is_trusted({.input = INT64_MAX, .cached_input = INT64_MAX, .output = 3}));
  EXPECT_FALSE(is_trusted({.input = 5, .output = 3}, money::from_usd(5000)));
}

TEST(reply_checks, a_response_that_fills_its_cap_is_cut_off_whatever_its_status) {
  const auto route = route_to("ollama/any", "[providers.ollama]\napi = 'responses'");
  const auto ending_after = [&](std::int64_t tokens) {
    const answer result{{"Once upon a"}, token_usage{.input = 50, .output = tokens}};
    return checked_against(route, request_of(), result).value().reply.end;
  };
  EXPECT_EQ(ending_after(request_of().max_tokens), ending::cut_off);
  EXPECT_EQ(ending_after(request_of().max_tokens - 1), ending::complete);
}

TEST(reply_checks, a_cut_prompt_shows_in_the_count_of_any_server) {
  const auto hosted = route_to("openai/gpt-6-luna");
  EXPECT_TRUE(was_prompt_cut(hosted, request_of_sentences(1000), answer_with_input_tokens(3000)));
  EXPECT_TRUE(was_prompt_cut(hosted, request_of_sentences(400), answer_with_input_tokens(4096)));
  EXPECT_FALSE(was_prompt_cut(hosted, request_of_sentences(341), answer_with_input_tokens(4096)))
      << "it may be just that long";
  EXPECT_FALSE(was_prompt_cut(hosted, request_of_sentences(1000), answer_with_input_tokens(10'000)))
      << "some servers count words";

  EXPECT_FALSE(was_prompt_cut(hosted, request_of_sentences(1000), answer_with_input_tokens(100)))
      << "a stub's count is fixed";

  const auto ollama = route_to("ollama/any");
  EXPECT_TRUE(was_prompt_cut(ollama, request_of_sentences(345), answer_with_input_tokens(4096)));
  EXPECT_TRUE(was_prompt_cut(ollama, request_of_sentences(100), answer_with_input_tokens(750)))
      << "it has dropped earlier turns";
  EXPECT_FALSE(was_prompt_cut(ollama, request_of_sentences(100), answer_with_input_tokens(1210)));
  EXPECT_FALSE(was_prompt_cut(route_to("ollama/any", "[models.'*']\ncounts_whole_prompt = false"),
                              request_of_sentences(1000), answer_with_input_tokens(4096)));
}

TEST(reply_checks, a_long_japanese_prompt_is_cut_only_if_far_fewer_tokens_were_read_than_it_has_characters) {
  const auto request = request_of(
      {{role::user, join(std::vector<std::string>(1000, "お湯はすぐに沸きますが、蓋が緩いです。"), "")}});
  EXPECT_FALSE(was_prompt_cut(route_to("ollama/any"), request, answer_with_input_tokens(10'000)));
  EXPECT_TRUE(was_prompt_cut(route_to("ollama/any"), request, answer_with_input_tokens(4000)));
}

TEST(reply_checks, a_reply_ends_before_the_first_stop_text_though_the_model_went_on) {
  auto request = request_of();
  request.stop = {"END", "\n"};
  const auto reply =
      checked_against(route_to("openai/gpt-6-luna"), request, answer{{"One\nTwo END thr", ending::cut_off}})
          .value()
          .reply;
  EXPECT_EQ(reply.text, "One");
  EXPECT_EQ(reply.end, ending::complete);
}

TEST(reply_checks, a_snapshot_is_the_model_that_was_asked_for_and_a_sibling_is_not) {
  EXPECT_TRUE(is_same_model("gpt-6-luna", "gpt-6-luna-2026-09-22"));
  EXPECT_TRUE(is_same_model("claude-haiku-4-5", "claude-haiku-4-5-20251001"));
  EXPECT_TRUE(is_same_model("qwen3", "qwen3:latest"));
  EXPECT_TRUE(is_same_model("gemini-3.8-flash", "models/gemini-3.8-flash"));
  EXPECT_FALSE(is_same_model("gpt-5.4", "gpt-5.4-mini-2026-03-17"));
  EXPECT_FALSE(is_same_model("gpt-4o-2024-08-06", "gpt-4o-2024-11-20"));
  EXPECT_FALSE(is_same_model("qwen3:32b", "qwen3:8b"));
}

}  // namespace
}  // namespace understudy::gateway
