#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/text.hpp"
#include "datasets/card.hpp"
#include "datasets/documents.hpp"
#include "tests/support/files.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::datasets {
namespace {

std::string dialogues_in(std::string_view text) {
  const testing::scratch_folder folder;
  std::string pairs;
  read_dialogues({folder.write("f", text), "f"}, {}, "Jack",
                 [&](const dialogue_pair& pair) { pairs += pair.prompt + '>' + pair.response + ';'; });
  return pairs;
}

TEST(dialogues, read_alike_as_pairs_as_messages_and_as_a_script) {
  for (const auto* text :
       {"prompt,completion\r\na,b\r\nc,d\r\n",
        R"([{"speaker": "Hal", "prompt": "a", "response": "b"}, {"prompt": "c", "response": "d"}])",
        R"({"messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "a"},
               {"role": "assistant", "content": "b"}, {"role": "user", "content": "unanswered"}]}
              {"messages": [{"role": "user", "content": [{"type": "text", "text": "c"}]},
               {"role": "assistant", "content": "d"}]})",
        R"([{"conversations": [{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"},
               {"from": "human", "value": "c"}, {"from": "gpt", "value": "d"}]}])",
        "character,prompt,response\nJack,a,b\nHal,x,y\nJACK,c,d\n",
        "conversation_id,role,content\n1,user,a\n1,assistant,b\n1,user,x\n2,user,c\n2,assistant,d\n",
        "speaker,text\nPoins,aside\nHal,a\nJACK,b\nHal,c\nJack,d\n"}) {
    EXPECT_EQ(dialogues_in(text), "a>b;c>d;") << text;
  }
  EXPECT_EQ(dialogues_in("instruction,input,output\nSay,this,b\n"), "Say\nthis>b;");
}

TEST(dialogues, a_tavern_log_gives_what_the_model_saw) {
  EXPECT_EQ(
      dialogues_in(R"({"user_name": "unused", "character_name": "unused", "chat_metadata": {"note_depth": 4}}
    {"name": "Jack", "is_user": false, "mes": "Hello."}
    {"name": "AI", "is_user": true, "is_system": false, "mes": "a"}
    {"name": "SillyTavern System", "is_user": false, "is_system": true, "mes": "A notice."}
    {"name": "Jack", "is_user": false, "mes": "b", "swipes": ["rejected", "b"], "extra": {"reasoning": "r"}}
    {"name": "AI", "is_user": true, "is_system": true, "mes": "hidden"}
    {"name": "Jack", "is_user": false, "mes": "c"}
    {"name": "AI", "is_user": true, "mes": "unanswered"}
    {"user_name": "Sam", "character_name": "Jack"}
    {"name": "Jack", "is_user": false, "mes": "Again."})"),
      ">Hello.;a>b;>c;>Again.;");
  EXPECT_EQ(dialogues_in(R"({"name": "Jack", "is_user": false, "mes": "Hello, Sam."}
    {"name": "Sam", "is_user": true, "mes": "Same ale?"}
    {"name": "Jack", "is_user": false, "mes": "Sam's own."})"),
            ">Hello, {{user}}.;Same ale?>{{user}}'s own.;");
}

TEST(dialogues, a_file_without_the_character_says_what_it_has) {
  EXPECT_THAT(([] { dialogues_in("speaker,text\nHal,a\nPoins,b\n"); }), testing::refuses_with("Hal, Poins"));
  EXPECT_THAT(([] { dialogues_in("prompt,says\na,b\n"); }), testing::refuses_with("[data.columns]"));
}

TEST(card, gives_its_examples_and_its_lore) {
  const testing::scratch_folder folder;
  const auto card =
      parse_card(read_card({folder.write("c", R"({"data": {"name": "A\\1", "personality": "<BOT> is shy.",
    "mes_example": "<START>\r\n{{Char}}: Hm.\r\n<START>\n{{user}}: Hi\nthere\n{{char}}: Note: no.\n*hides*",
    "character_book": {"entries": [{"content": "x", "enabled": true}, {"content": "y", "enabled": false},
                                   {"content": "z", "constant": true}]}}})"),
                            "c"}),
                 "");
  EXPECT_EQ(card.description, "A\\1 is shy.\n\nz");
  EXPECT_EQ(card.examples, (std::vector<dialogue_pair>{{"", "Hm."}, {"Hi\nthere", "Note: no.\n*hides*"}}));
  EXPECT_EQ(card.lore.unkeyed, std::vector<std::string>{"x"});
}

RC_GTEST_PROP(passages, lose_nothing_and_cut_no_character, ()) {
  const std::vector<std::string> parts{
      "word ", "End. ", "\n\n", "猫", std::string(700, 'x'), join(std::vector<std::string>(400, "猫"), "")};
  auto text = join(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)), "");
  std::string joined;
  for (const auto& passage : passages_of(text)) {
    RC_ASSERT(passage.size() <= passage_bytes_max);
    RC_ASSERT(passage == valid_utf8(passage));
    joined += passage;
  }
  for (auto* each : {&text, &joined}) {
    std::erase_if(*each, [](char c) { return c == ' ' || c == '\n'; });
  }
  RC_ASSERT(joined == text);
}

}  // namespace
}  // namespace understudy::datasets
