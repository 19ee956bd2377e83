#include <gtest/gtest.h>

#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

TEST(reply_parts, separates_the_thought_from_the_words_wherever_the_tags_are) {
  for (const auto* reply :
       {"<thinking>a\nb</thinking> c <3", "a b</thinking>c <3", "<THINK>a</THINK>c <3<thinking>b"}) {
    EXPECT_EQ(reply_parts{reply}.thought + '|' + reply_parts{reply}.spoken, "a b|c <3") << reply;
  }
  EXPECT_EQ(reply_parts{"<thinking>cut off"}.spoken, "");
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

TEST(persona_rows, read_back_what_they_wrote_with_null_for_what_is_absent) {
  const json answer = answer_row{"s", "base", "form", 1, "openness", "?"};
  EXPECT_TRUE(answer.at("score").is_null());
  EXPECT_EQ(json(answer.get<answer_row>()), answer);

  interview_row row{"s", "base", "case-1", "A"};
  row.charts["A"].scores = {1, 2, 3, 4, 5};
  const json interview = row;
  EXPECT_EQ(interview.at("charts").at("A").at("extraversion"), 3);
  EXPECT_EQ(interview.get<interview_row>().judges_choice, std::nullopt);
  EXPECT_EQ(json(interview.get<interview_row>()), interview);
}

}  // namespace
}  // namespace understudy::persona
