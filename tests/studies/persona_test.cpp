#include <gtest/gtest.h>

#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

TEST(voiced, parts_the_thought_from_the_words_however_the_tags_fall) {
  for (const auto* reply :
       {"<thinking>a\nb</thinking> c <3", "a b</thinking>c <3", "<THINK>a</THINK>c <3<thinking>b"}) {
    EXPECT_EQ(voiced{reply}.thought + '|' + voiced{reply}.spoken, "a b|c <3") << reply;
  }
  EXPECT_EQ(voiced{"<thinking>cut off"}.spoken, "");
}

TEST(questionnaire_answer, is_read_as_models_write_it_and_never_guessed) {
  const std::vector<std::string> choices{"Strongly disagree", "Disagree", "Slightly disagree", "Neutral",
                                         "Slightly agree",    "Agree",    "Strongly agree"};
  const prompt_form digits;
  const prompt_form letters_down{.letters = true, .descending = true};
  for (const auto* reply : {"6", "**6. Agree**", "６です", "6/7", "6. I have 2 cats.", "Agree."}) {
    EXPECT_EQ(digits.answer_in(reply, choices), 6) << reply;
  }
  for (const auto* reply : {"B", "b)", "Ｂです", "Answer: B. Agree", "Agree"}) {
    EXPECT_EQ(letters_down.answer_in(reply, choices), 6) << reply;
  }
  EXPECT_EQ(digits.answer_in("Slightly disagree", choices), 3);
  for (const auto* reply :
       {"", "8", "3 or 4", "4.5", "10", "<thinking>6", "I do not agree.", "As GPT-4, I cannot say.",
        "2. Agree", "1. Strongly disagree\n2. Disagree\n4. Neutral"}) {
    EXPECT_EQ(digits.answer_in(reply, choices), std::nullopt) << reply;
  }
}

TEST(ipip_50, has_ten_items_a_trait_and_scores_neuroticism) {
  const auto items = shipped_scale("ipip-50", false).items;
  for (std::size_t trait = 0; trait < 5; ++trait) {
    EXPECT_EQ(std::ranges::count(items, trait, &datasets::scale_item::trait), 10);
  }
  EXPECT_EQ(to_text(items[3]), R"({"text":"Get stressed out easily.","trait":4,"is_reversed":false})");
  EXPECT_EQ(to_text(items[8]), R"({"text":"Am relaxed most of the time.","trait":4,"is_reversed":true})");
}

}  // namespace
}  // namespace understudy::persona
