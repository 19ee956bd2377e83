#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "core/text.hpp"
#include "gateway/billing/pricing.hpp"
#include "gateway/dialects/shaping.hpp"
#include "tests/gateway/routes.hpp"
#include "tests/provider/replies.hpp"

namespace understudy::gateway {
namespace {

TEST(dialects, each_provider_gets_its_own_path_and_key_header) {
  const auto sent = [](const route& route) {
    return dialect_for(route, request_of()).encode(route, request_of());
  };
  const auto openai = sent(route_to("openai/gpt-4.1-mini"));
  EXPECT_EQ(openai.target, "/chat/completions");
  EXPECT_EQ(header_value(openai.headers, "authorization"), "Bearer the-key");

  const auto anthropic = sent(route_to("anthropic/claude-sonnet-5"));
  EXPECT_EQ(anthropic.target, "/messages");
  EXPECT_EQ(header_value(anthropic.headers, "x-api-key"), "the-key");
  EXPECT_EQ(header_value(anthropic.headers, "authorization"), "");

  const std::string azure =
      "[providers.az]\napi = 'azure'\nbase_url = 'https://az.invalid/openai'\nfree = true\n";
  EXPECT_EQ(sent(route_to("az/mine", azure)).target, "/chat/completions");
  const auto deployed = sent(route_to("az/mine", azure + "api_version = '2024-10-21'"));
  EXPECT_EQ(deployed.target, "/deployments/mine/chat/completions?api-version=2024-10-21");
  EXPECT_EQ(header_value(deployed.headers, "api-key"), "the-key");
}

TEST(dialects, a_model_is_sent_only_what_its_rules_allow) {
  auto request = request_of();
  request.temperature = 0.5;
  request.reasoning_effort = "low";
  const auto settings_for = [&](std::string_view model, std::string_view config = "") {
    auto body = body_for(route_to(model, config), request);
    body.erase("model");
    body.erase("messages");
    return nlohmann::json::parse(to_text(body)).dump();
  };
  EXPECT_EQ(settings_for("openai/gpt-4.1"),
            R"({"max_completion_tokens":100,"service_tier":"default","temperature":0.5})");
  EXPECT_EQ(
      settings_for("openai/gpt-5.2", "[models.'openai/*']\nservice_tier = false\noutput_cap = 'max_tokens'"),
      R"({"max_tokens":100,"reasoning_effort":"low"})");
  EXPECT_EQ(settings_for("ollama/qwen3"),
            R"({"max_tokens":100,"reasoning_effort":"low","seed":0,"temperature":0.5})");
  EXPECT_EQ(settings_for("gemini/gemini-2.5-flash"),
            R"({"max_tokens":100,"reasoning_effort":"low","temperature":0.5})");
  EXPECT_EQ(settings_for("anthropic/claude-haiku-4-5"), R"({"max_tokens":100,"temperature":0.5})");
  EXPECT_EQ(settings_for("anthropic/claude-sonnet-5"),
            R"({"max_tokens":100,"output_config":{"effort":"low"},"thinking":{"type":"adaptive"}})");
  EXPECT_EQ(
      settings_for("openrouter/openai/gpt-oss-120b"),
      R"({"max_tokens":100,"provider":{"max_price":{"completion":0.75,"prompt":0.35}},"reasoning":{"effort":"low"},"temperature":0.5})");
}

TEST(dialects, a_model_that_reasons_by_default_is_asked_for_its_least_effort_and_given_room_for_it) {
  auto request = request_of();
  request.temperature = 0;
  request.has_default_cap = true;
  using sent = std::tuple<std::string, std::int64_t, bool>;
  for (const auto& [model, expected] :
       std::map<std::string, sent>{{"openai/gpt-6-luna", {"none", 100, true}},
                                   {"openai/gpt-6-sol", {"none", 100, true}},
                                   {"openai/gpt-6.1-terra", {"none", 100, true}},
                                   {"openai/gpt-5.2", {"none", 100, true}},
                                   {"openai/gpt-5.4-mini", {"none", 100, true}},
                                   {"openai/gpt-6.2-sol", {"low", 2148, false}},
                                   {"openai/gpt-5.5-pro", {"medium", 8292, false}},
                                   {"anthropic/claude-haiku-4-5", {"", 100, true}},
                                   {"anthropic/claude-haiku-5-5", {"none", 100, false}},
                                   {"anthropic/claude-sonnet-5", {"none", 100, false}},
                                   {"anthropic/claude-sonnet-5-5", {"low", 2148, false}},
                                   {"anthropic/claude-opus-5-5", {"low", 2148, false}},
                                   {"anthropic/claude-fable-5", {"low", 2148, false}},
                                   {"gemini/gemini-3.5-flash", {"minimal", 1124, true}},
                                   {"gemini/gemini-3.5-flash-lite", {"minimal", 1124, false}},
                                   {"gemini/gemini-3.6-flash", {"minimal", 1124, false}},
                                   {"gemini/gemini-3.8-flash", {"low", 2148, false}}}) {
    const auto rules = route_to(model).rules;
    const auto settings = settings_to_send(request, rules);
    EXPECT_EQ(sent(settings.effort, settings.max_tokens, settings.temperature.has_value()), expected)
        << model;
    EXPECT_TRUE(settings.effort.empty() || rules.reasoning_efforts.empty() ||
                std::ranges::count(rules.reasoning_efforts, settings.effort) == 1)
        << model;
  }
  request.has_default_cap = false;
  EXPECT_EQ(body_for(route_to("anthropic/claude-sonnet-5-5"), request).at("max_tokens"), 100);
}

TEST(dialects, top_p_and_stop_go_only_to_models_that_take_them) {
  auto request = request_of();
  request.temperature = 0.5;
  request.top_p = 0.9;
  request.stop = {"\n", "END"};
  const auto open = body_for(route_to("ollama/any"), request);
  EXPECT_EQ(open.at("top_p"), 0.9);
  EXPECT_EQ(open.at("stop"), json({"\n", "END"}));
  EXPECT_FALSE(body_for(route_to("openai/gpt-6-luna"), request).contains("stop"));
  EXPECT_FALSE(body_for(route_to("openai/gpt-6.2-sol"), request).contains("top_p"));
  const auto claude = body_for(route_to("anthropic/claude-haiku-4-5"), request);
  EXPECT_EQ(claude.at("stop_sequences"), json::array({"END"}));
  EXPECT_TRUE(claude.contains("top_p") && !claude.contains("temperature"));
}

TEST(dialects, a_pro_model_is_asked_through_the_responses_api_which_keeps_nothing) {
  const auto route = route_to("openai/gpt-5.5-pro");
  EXPECT_EQ(dialect_for(route, request_of()).encode(route, request_of()).target, "/responses");
  EXPECT_EQ(body_for(route, request_of()).at("store"), false);
}

TEST(dialects, an_ending_that_is_no_answer_is_never_taken_for_a_complete_one) {
  for (const auto* choice :
       {R"({"finish_reason": "content_filter: PROHIBITED_CONTENT"})",
        R"({"finish_reason": "content_filter: RECITATION", "message": {"content": "Half"}})",
        R"({"finish_reason": "SAFETY", "message": {}})"}) {
    EXPECT_EQ(openai_chat.decode({200, {}, fmt::format(R"({{"choices": [{}]}})", choice)}).value().reply.end,
              ending::refused)
        << choice;
  }
  const auto unenforced = anthropic_messages.decode(
      {200,
       {},
       R"({"content": [{"type": "text", "text": "{\"answer\": \"1\"}"}], "stop_reason": "schema_enforcement_failed"})"});
  EXPECT_EQ(unenforced.value().reply.end, ending::garbled);
  EXPECT_EQ(unenforced.value().reply.text, "");
  EXPECT_EQ(
      openai_responses
          .decode(
              {200, {}, R"({"status": "failed", "output": [], "error": {"code": "rate_limit_exceeded"}})"})
          .error()
          .cause,
      fault::kind::rate_limited);
  EXPECT_FALSE(openai_responses.decode(
      streamed("data: {\"type\": \"response.output_text.delta\", \"delta\": \"Half\"}\n\n")));
}

TEST(dialects, openrouters_402_for_calls_in_flight_passes_if_it_says_when) {
  const std::string body =
      R"({"error": {"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}})";
  EXPECT_EQ(openai_chat.decode({402, {{"Retry-After", "2"}}, body}).error().cause, fault::kind::rate_limited);
  EXPECT_EQ(openai_chat.decode({402, {}, body}).error().cause, fault::kind::credit);
}

TEST(dialects, shared_text_is_marked_where_it_ends) {
  auto request = request_of(
      {{role::system, "rules"}, {role::user, "shared"}, {role::assistant, "a"}, {role::user, "own"}});
  request.chat.shared_messages = 2;
  const auto claude = body_for(route_to("anthropic/claude-sonnet-5"), request);
  EXPECT_EQ(to_text(claude.at("system")), R"([{"type":"text","text":"rules"}])");
  EXPECT_EQ(to_text(claude.at("messages").at(0).at("content")),
            R"([{"type":"text","text":"shared","cache_control":{"type":"ephemeral"}}])");
  EXPECT_EQ(claude.at("messages").at(2).at("content"), "own");

  const auto newer = body_for(route_to("openai/gpt-6-luna"), request);
  EXPECT_EQ(newer.at("prompt_cache_options").at("mode"), "explicit");
  EXPECT_TRUE(newer.at("messages").at(1).at("content").at(0).contains("prompt_cache_breakpoint"));
  EXPECT_TRUE(body_for(route_to("openai/gpt-4.1"), request).contains("prompt_cache_key"));
  EXPECT_EQ(body_for(route_to("gemini/gemini-2.5-flash"), request).size(), 3);
}

TEST(dialects, a_schema_goes_in_the_form_that_the_model_takes) {
  auto request = request_of();
  request.chat.schema = R"({"type":"object","properties":{"minimum":{"type":"integer","minimum":1}}})";
  EXPECT_EQ(
      to_text(
          body_for(route_to("openai/gpt-4.1"), request).at("response_format").at("json_schema").at("schema")),
      request.chat.schema);
  EXPECT_EQ(to_text(body_for(route_to("anthropic/claude-sonnet-5"), request)
                        .at("output_config")
                        .at("format")
                        .at("schema")),
            R"({"type":"object","properties":{"minimum":{"type":"integer"}}})");
  const auto schema_in_prompt =
      body_for(route_to("ollama/old", "[models.'ollama/old']\njson_schema = false"), request);
  EXPECT_FALSE(schema_in_prompt.contains("response_format"));
  EXPECT_TRUE(text_at(schema_in_prompt.at("messages").at(0), "content").ends_with(request.chat.schema));
}

TEST(dialects, a_streamed_reply_decodes_as_the_whole_one_does) {
  EXPECT_TRUE(rc::check([](const std::string& bytes, bool is_anthropic, bool uses_crlf) {
    const testing::chat_request request{is_anthropic ? testing::vendor::anthropic : testing::vendor::openai,
                                        json::parse(R"({"stream_options": {"include_usage": true}})")};
    const auto count = [] { return *rc::gen::inRange<std::int64_t>(1, 5000); };
    const testing::scripted_reply reply{valid_utf8(bytes),
                                        *rc::gen::element(ending::complete, ending::cut_off, ending::refused),
                                        {count(), count(), 0, count()}};
    std::string events;
    for (const char c : ": keep-alive\n\n" + join(reply_events(request, reply), "")) {
      events += c == '\n' && uses_crlf ? "\r\n" : std::string{c};
    }
    for (const auto& response :
         {streamed(events), testing::json_response(200, testing::reply_body(request, reply))}) {
      const auto result = (is_anthropic ? anthropic_messages : openai_chat).decode(response).value();
      RC_ASSERT(result.reply.text == reply.text);
      RC_ASSERT_FALSE(result.reply.end != reply.end || result.usage != reply.usage);
    }
  }));
}

TEST(dialects, a_reply_that_is_cut_anywhere_is_never_taken_for_another_answer) {
  for (const auto style : {testing::vendor::openai, testing::vendor::anthropic}) {
    const testing::chat_request request{style, json::parse(R"({"stream_options": {"include_usage": true}})")};
    const testing::scripted_reply reply{"two words", ending::complete, {9, 0, 0, 2}};
    const auto events = join(reply_events(request, reply), "");
    for (std::size_t size = 0; size < events.size(); ++size) {
      const auto result = (style == testing::vendor::openai ? openai_chat : anthropic_messages)
                              .decode(streamed(events.substr(0, size)));
      EXPECT_TRUE(result
                      ? result->reply.text == reply.text && result->usage.value_or(reply.usage) == reply.usage
                      : result.error().is_transient() && result.error().maybe_billed)
          << size;
    }
  }
}

TEST(dialects, text_that_is_not_unicode_is_billed_and_marked) {
  for (const auto* text : {"a\xFF", R"(a\ud83d)"}) {
    const auto result =
        openai_chat
            .decode({200,
                     {},
                     fmt::format(R"({{"choices": [{{"message": {{"content": "\\ud83d\ud83d\ude00{}"}}}}],
        "usage": {{"prompt_tokens": 3, "completion_tokens": 1}}}})",
                                 text)})
            .value();
    EXPECT_EQ(result.reply.text, "\\ud83d😀a\uFFFD");
    EXPECT_EQ(result.reply.end, ending::garbled);
    EXPECT_TRUE(result.usage);
  }
}

TEST(dialects, thinking_is_never_part_of_the_answer) {
  EXPECT_EQ(
      anthropic_messages
          .decode(
              {200, {}, R"({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"},
      {"type": "text", "text": "b"}], "stop_reason": "end_turn"})"})
          ->reply.text,
      "ab");
}

TEST(dialects, usage_that_is_missing_or_zero_is_unknown) {
  for (const auto* usage : {"null", R"({"prompt_tokens": 0, "completion_tokens": 0})",
                            R"({"prompt_tokens": 5, "completion_tokens": null})",
                            R"({"prompt_tokens": -5, "completion_tokens": 1})"}) {
    EXPECT_FALSE(
        openai_chat
            .decode(
                {200,
                 {},
                 fmt::format(R"({{"choices": [{{"message": {{"content": "a"}}}}], "usage": {}}})", usage)})
            ->usage)
        << usage;
  }
}

TEST(dialects, only_a_routers_own_figure_for_the_cost_is_believed) {
  const auto result =
      openai_chat
          .decode(
              {200,
               {},
               R"({"choices": [{"message": {}}], "usage": {"prompt_tokens": 1000000, "completion_tokens": 0, "cost": 0.1}})"})
          .value();
  for (const auto& [model, usd] :
       {std::pair{"openrouter/openai/gpt-oss-120b", 0.1}, {"openai/gpt-4.1", 2.0}}) {
    const auto route = route_to(model);
    EXPECT_EQ(tariff::of(route, "", false).cost(result), money::from_usd(usd));
  }
}

TEST(dialects, embeddings_are_matched_by_index_and_checked) {
  const auto decode = [](std::string_view data) {
    return openai_embeddings.decode({200, {}, fmt::format(R"({{"data": {}}})", data)});
  };
  EXPECT_EQ(decode(R"([{"index": 1, "embedding": [2]}, {"embedding": [1]}])")->embeddings.at(1).values.at(0),
            2);
  for (const auto* broken :
       {R"([{"index": 1, "embedding": [2]}])", R"([{"embedding": [1]}, {"embedding": [2]}])",
        R"([{"embedding": ["a"]}])", "[]"}) {
    EXPECT_FALSE(decode(broken)) << broken;
  }
}

}  // namespace
}  // namespace understudy::gateway
