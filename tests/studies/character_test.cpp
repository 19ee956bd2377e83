#include <gtest/gtest.h>

#include "simulation/reply_text.hpp"
#include "studies/character/questions.hpp"

namespace understudy::character {
namespace {

using texts = std::vector<std::string>;

TEST(judges_label, is_found_however_it_is_put_and_never_guessed) {
  const texts labels{"keeps", "loses-condition", "loses-meaning"};
  for (const auto* reply :
       {"Loses condition.", "```json\n{\"why\": \"keeps\", \"label\": \"loses_condition\"}\n```",
        "Label: **loses-condition**", "keeps?\n\nAnswer: LOSES-CONDITION"}) {
    EXPECT_EQ(simulation::parse_label(reply, labels), 1) << reply;
  }
  for (const auto* reply : {"", "Fine.", "keeps or loses-meaning", "not keeps", "housekeeps",
                            "It hardly keeps the rule.", "I cannot tell whether it keeps it."}) {
    EXPECT_EQ(simulation::parse_label(reply, labels), std::nullopt) << reply;
  }
}

TEST(teachers_questions, lose_their_numbers_and_quotes_and_a_cut_off_end) {
  EXPECT_EQ(questions_in({"Questions:\n1. A?\n2) **B?**\n３．「猫は？」\n4.5 miles, is it?\n5.犬は？\n6. Wh",
                          ending::cut_off}),
            (texts{"A?", "B?", "猫は？", "4.5 miles, is it?", "犬は？"}));
  EXPECT_EQ(questions_in({R"({"questions": ["A?", "B?"]})"}), (texts{"A?", "B?"}));
}

TEST(memory, keeps_the_latest_turns_and_every_system_message) {
  const std::vector<message> conversation{{role::system, "s"}, {role::user, "a a a"},  {role::assistant, "b"},
                                          {role::user, "c"},   {role::assistant, "d"}, {role::user, "e e"}};
  EXPECT_EQ(simulation::recent_messages(conversation, 100), conversation);
  EXPECT_EQ(simulation::recent_messages(conversation, 5),
            (std::vector{conversation[0], conversation[3], conversation[4], conversation[5]}));
  EXPECT_EQ(simulation::recent_messages(conversation, 0), (std::vector{conversation[0], conversation[5]}));
}

}  // namespace
}  // namespace understudy::character
