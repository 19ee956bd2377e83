#include "studies/evolve/replies.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "simulation/reply_text.hpp"

namespace understudy::evolve {
namespace {

const std::vector<std::string> five_options{"GET /a/{id}", "red, green", "3", "Tea (hot)", "none"};

TEST(replies, options_are_found_however_a_model_puts_them) {
  const std::vector<std::pair<std::string, std::vector<int>>> cases{
      {"2, 1", {2, 1}},
      {"[2,1,2]", {2, 1}},
      {"2\n1\n", {2, 1}},
      {"2 -> 1", {2, 1}},
      {"2-1", {2, 1}},
      {"２、１", {2, 1}},
      {"Option 4 is out.\n**Answer:** 2 and 1.", {2, 1}},
      {"Of the 5, I weighed 3.\n```\n2, 1\n```\nHope that helps!", {2, 1}},
      {"Answer: options 2, then 1\nBecause of 3 things.", {2, 1}},
      {"1. Red, green\n2. GET /a/{id} (Gets one", {2, 1}},
      {"- tea (hot)", {4}},
      {"Answer: 1 (GET /a/{id})", {1}},
      {"問2: 4, 1", {4, 1}},
      {"2, 99, 0", {2}},
      {"Answer: 4, 2\n\n#### Reason\n1", {4, 2}},
      {"Answer: 4, 2\nConfidence:\n95%", {4, 2}},
      {"Answer: tea (hot); GET /a/{id}", {4, 1}},
      {"Answer:\n1. 4\n2. 2", {4, 2}},
      {"1. Option 4\n2. Option 2", {4, 2}},
      {"4. Tea (hot), 1. GET /a/{id}", {4, 1}},
      {"red, green", {2}},
      {"-1", {}},
      {"Answer: −1", {}},
      {"回答：2", {2}}};
  for (const auto& [reply, selected] : cases) {
    EXPECT_EQ(selected_options(reply, five_options), selected) << reply;
  }
  for (const auto* reply : {"", "I cannot say.", "99", "Answer:", "99999999999999999999",
                            "As GPT-4, I cannot say.", "Answer: not 2", "2, 1\nor else\n3, 1"}) {
    EXPECT_EQ(selected_options(reply, five_options), std::nullopt) << reply;
  }
}

RC_GTEST_PROP(replies, any_text_gives_distinct_listed_options_or_nothing, (const std::string& reply)) {
  const auto selected = selected_options(reply, five_options).value_or(std::vector<int>{});
  RC_ASSERT(std::set(selected.begin(), selected.end()).size() == selected.size());
  RC_ASSERT(std::ranges::all_of(selected, [](int number) { return number >= 1 && number <= 5; }));
  RC_ASSERT(parts_by_question(reply, 3).size() == 3U);
}

TEST(replies, a_number_is_the_marked_one_or_the_last) {
  for (const auto& [text, number] : {std::pair{"9 * 2 = <<9*2=18>>18\n#### 2,125", 2125.0},
                                     {"So 3 + 4 = 7.", 7},
                                     {"Answer: $1,234.50 for 2 days", 1234.5},
                                     {"It fell to -3", -3},
                                     {"10-4", 4},
                                     {"3/4", 0.75},
                                     {"Answer: 3 1/2", 3.5},
                                     {"Answer: -1½", -1.5},
                                     {"Answer: $\\frac{3}{4}$", 0.75},
                                     {"Answer: $2\\frac{1}{4}$", 2.25},
                                     {"Answer: 1,200kg", 1200},
                                     {"Answer: 1{,}200,300", 1200300},
                                     {"Answer: 9 * 2 = 18", 18},
                                     {"#### Step 1\nSo it is 18.", 18},
                                     {"3,5", 3.5},
                                     {"0,125", 0.125},
                                     {".5", 0.5},
                                     {"1e3", 1000},
                                     {"答え：－１２", -12}}) {
    EXPECT_EQ(simulation::stated_number(text), number) << text;
  }
  EXPECT_EQ(simulation::stated_number("Of 3 ways, the answer: none"), std::nullopt);
  EXPECT_EQ(simulation::stated_number("Answer: After 7 days she has 109."), std::nullopt);
  EXPECT_EQ(simulation::stated_number("Answer: She has 109."), 109);
}

TEST(replies, an_exact_answer_may_differ_only_in_formatting) {
  EXPECT_TRUE(is_exact("**new  york.**", "New York"));
  EXPECT_TRUE(is_exact("(B) 12/25/1937", "(B)"));
  EXPECT_TRUE(is_exact("B", "(B)"));
  EXPECT_TRUE(is_exact("$\\boxed{\\text{B}}$.", "B"));
  for (const auto* amount : {"$1200", "\\$1,200", "1200 dollars", "1200.00"}) {
    EXPECT_TRUE(is_exact(amount, "1200")) << amount;
  }
  for (const auto* other : {"5 million", "5 or 6", "not 5", "50", "5 to 6"}) {
    EXPECT_FALSE(is_exact(other, "5")) << other;
  }
  EXPECT_FALSE(is_exact("7", "007"));
  EXPECT_FALSE(is_exact("A thing", "(A)"));
  EXPECT_FALSE(is_exact("-5", "5"));
  EXPECT_FALSE(is_exact("!", "."));
}

TEST(replies, to_several_questions_are_divided_by_their_labels) {
  using parts = std::vector<std::string>;
  EXPECT_EQ(parts_by_question("Here:\n**Q2:** 4\nQ1. 1, 2\nand 3\nQ9: 1", 3),
            (parts{"1, 2\nand 3", "4", ""}));
  EXPECT_EQ(parts_by_question("1: 4\n2. 3", 2), (parts{"4", "3"}));
  EXPECT_EQ(parts_by_question("4, 1\n\n2.5", 2), (parts{"4, 1", "2.5"}));
  EXPECT_EQ(parts_by_question("問１：7\n問2: 12, 53", 2), (parts{"7", "12, 53"}));
  EXPECT_EQ(parts_by_question("4, 1", 2), (parts{"", ""}));
}

}  // namespace
}  // namespace understudy::evolve
