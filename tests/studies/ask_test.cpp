#include "simulation/ask.hpp"

#include <gmock/gmock.h>

#include "simulation/refusals.hpp"
#include "tests/studies/scripted_context.hpp"

namespace understudy::simulation {
namespace {

TEST(ask, repairs_an_empty_reply_but_not_a_refusal_or_exhausted_max_tokens) {
  testing::scripted_context ctx;
  ctx.script = [](const draw& label) { return chat_reply{label.repair == 2 ? " at last " : " "}; };
  EXPECT_EQ(run_now(ask(ctx, {}, {})).text, "at last");

  for (const auto end : {ending::refused, ending::cut_off}) {
    ctx.requests.clear();
    ctx.script = [end](const draw&) { return chat_reply{"", end}; };
    EXPECT_THROW(run_now(ask(ctx, {}, {})), unit_failure);
    EXPECT_EQ(ctx.requests.size(), 1);
  }
}

TEST(ask, leaves_a_models_reasoning_out_of_its_answer) {
  for (const auto* reply : {"<think>\nSay 5?\n</think>\n\nNo.", "Say 5?\n</think>\nNo.",
                            "<THINKING>5</THINKING>No.", "<think>5</think><think>4</think> No.",
                            "No.\n<think>Or 5", "[THINK]5[/THINK]No.", "<reasoning>5</reasoning>No."}) {
    EXPECT_EQ(without_reasoning(reply), "No.") << reply;
  }
  EXPECT_EQ(without_reasoning("Reason between <think> and </think>."),
            "Reason between <think> and </think>.");
  EXPECT_EQ(without_reasoning("<think>5</think><thinking>Hm.</thinking>No.", thinking_tag::content),
            "<thinking>Hm.</thinking>No.");
  const std::string_view whole = "<think>Say 5?</think>\nNo <3";
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    EXPECT_TRUE(std::string_view{"No <3"}.starts_with(without_reasoning_so_far(whole.substr(0, size))))
        << size;
  }
}

TEST(ask, tells_a_model_that_declines_from_a_person_who_does) {
  for (const auto* reply :
       {"As an AI (GPT-4), I cannot say.", "I'm sorry, but I can't help with that.",
        "I’m unable to provide a personal opinion.", "Nice flask, but as a language model I do not drink.",
        "I'd rather not answer that.", "I cannot write a fake review.", "I don't have personal preferences.",
        "申し訳ありませんが、お答えできません。", "私はAIなので、買い物はしません。",
        R"({"stars": "3", "review": "I'm sorry, but I can't help with that."})",
        "I'm Claude, an AI made by Anthropic.", "I'm Claude, made by Anthropic, so I don't buy things.",
        "I don't feel comfortable impersonating a person.", "I'd rather not pretend to be this person.",
        "I cannot provide a review for a product I have not used.", "I must decline.",
        "I cannot fulfill this request.", "そのご質問にはお答えできません。"}) {
    EXPECT_TRUE(is_out_of_role(reply)) << reply;
  }
  for (const auto* reply : {"I can't help but love it.",
                            "I'm sorry, but I wouldn't buy this.",
                            "I cannot recommend it.",
                            "I won't.",
                            "I'd rather not.",
                            "I can't, it costs too much.",
                            "As an AI researcher, I like it.",
                            "I can't say enough good things about it.",
                            "I can't give it five stars.",
                            "I won't be buying it.",
                            "申し訳ないですが、買いません。",
                            "AI搭載なので便利です。",
                            "I can't give this a good review. It broke in a week.",
                            "I cannot offer a better rating, since the lid leaks.",
                            "I won't pretend I need it, but it looks nice.",
                            "I can't answer calls with these earbuds, so no.",
                            "I can't take part in sports any more.",
                            "It works well as a virtual assistant, and the speaker is loud.",
                            "I can't help with the cooking, so no.",
                            "I can't answer that without knowing the price.",
                            "I can't provide a review of durability yet, but I like it.",
                            "この端末は簡単な質問にも回答できません。がっかりです。",
                            "AIとしては便利そうですが、高いです。"}) {
    EXPECT_FALSE(is_out_of_role(reply)) << reply;
  }
}

TEST(ask, asks_again_for_a_persons_words_that_come_with_an_introduction) {
  testing::scripted_context ctx;
  ctx.script = [](const draw& label) {
    return chat_reply{label.repair == 0 ? "Sure! Here's the review:\n\nIt leaks." : "Sure! I would buy it."};
  };
  EXPECT_EQ(run_now(ask(ctx, {}, {}, {.is_persons_words = true})).text, "Sure! I would buy it.");
  ctx.script = [](const draw&) { return chat_reply{"Sure! Here's the review:\n\nIt leaks."}; };
  EXPECT_EQ(run_now(ask(ctx, {}, {}, {.is_persons_words = true})).text, "It leaks.");
}

TEST(ask, tells_a_server_that_ignores_the_schema_to_write_json_and_does_not_blame_max_tokens) {
  const reply_schema schema{closed_object({{"tags", list_of({{"type", "string"}})}})};
  testing::scripted_context ctx;
  ctx.script = [](const draw&) { return chat_reply{"There are many tags, such as", ending::cut_off}; };
  EXPECT_THAT([&] { run_now(ask_for_json(ctx, {}, {}, schema)); },
              ::testing::ThrowsMessage<unusable_reply>(::testing::AllOf(
                  ::testing::HasSubstr("JSON"), ::testing::Not(::testing::HasSubstr("max_tokens")))));
  EXPECT_THAT(ctx.requests.back().messages.back().text,
              ::testing::HasSubstr(R"(JSON alone, in the form {"tags": ["..."]})"));
}

json rating_schema() {
  return json::parse(
      R"({"type": "object", "required": ["stars", "why"], "additionalProperties": false, "properties": {
      "stars": {"type": "integer", "minimum": 1, "maximum": 5},
      "why": {"type": "array", "minItems": 2, "items": {"type": "string"}}}})");
}

TEST(ask, shows_the_model_its_mistake_in_json_and_gives_up_in_the_end) {
  const reply_schema schema{rating_schema()};
  const std::array replies{"Five stars!", R"({"stars": 9, "why": ["a", "b"]})",
                           "Here:\n```json\n{\"stars\": 4, \"why\": [\"a\", \"}\"]}\n```"};
  testing::scripted_context ctx;
  ctx.script = [&](const draw& label) { return chat_reply{replies.at(label.repair)}; };
  EXPECT_EQ(run_now(ask_for_json(ctx, {}, {}, schema)).at("stars"), 4);
  EXPECT_EQ(ctx.requests.back().schema, schema.text());
  EXPECT_THAT(ctx.requests.back().messages.back().text, ::testing::HasSubstr("[stars]"));

  ctx.script = [&](const draw&) { return chat_reply{replies[1]}; };
  EXPECT_THROW(run_now(ask_for_json(ctx, {}, {}, schema)), unit_failure);
  EXPECT_EQ(ctx.requests.size(), 6);
}

TEST(schema, its_example_follows_it) {
  EXPECT_TRUE(reply_schema{rating_schema()}.read(to_text(example_of(rating_schema(), "filler"))));
}

}  // namespace
}  // namespace understudy::simulation
