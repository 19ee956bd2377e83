#include "simulation/character_card.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/base64.hpp"
#include "core/text.hpp"
#include "datasets/card.hpp"
#include "simulation/prompt_builder.hpp"
#include "tests/studies/scripted_context.hpp"
#include "tests/support/files.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::simulation {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::Not;

character_file character_in(std::string_view bytes) {
  const testing::scratch_folder folder;
  return character_from_card({folder.write("card", bytes), "card"});
}

std::string expanded_macros(const std::string& text) {
  return character_in(to_text({{"name", "Marit"}, {"description", text}})).description;
}

std::string png_with(const std::vector<std::pair<std::string, std::string>>& texts) {
  std::string bytes = "\x89PNG\r\n\x1A\n";
  const auto add = [&](std::string_view type, const std::string& data) {
    for (const int shift : {24, 16, 8, 0}) {
      bytes += static_cast<char>(data.size() >> shift);
    }
    bytes.append(type).append(data).append("sum.");
  };
  add("IDAT", "tEXtchara");
  for (const auto& [keyword, text] : texts) {
    add("tEXt", (keyword + '\0').append(text));
  }
  add("IEND", "");
  return bytes;
}

std::string system_prompt_of(const character_file& character, const std::vector<std::string>& turns,
                             const user_profile& user = {}) {
  std::vector<message> conversation;
  conversation.reserve(turns.size());
  for (const auto& text : turns) {
    conversation.push_back({conversation.size() % 2 == 0 ? role::user : role::assistant, text});
  }
  testing::scripted_context ctx;
  const prompt_builder builder{character_file::parse(character)};
  return run_now(builder.request(ctx, conversation, character.rules, user)).messages.front().text;
}

TEST(card_file, a_png_gives_its_newest_card_or_says_what_is_wrong) {
  const auto older = to_base64(R"({"name": "Old"})");
  const auto newer =
      to_base64(R"({"spec": "chara_card_v3", "data": {"name": "Ferry RPG", "nickname": "まりと"}})");
  EXPECT_EQ(character_in(png_with({{"Comment", "x"}, {"Chara", older}})).name, "Old");
  EXPECT_EQ(character_in(png_with({{"chara", older}, {"ccv3", newer}})).name, "まりと");
  EXPECT_THAT([] { character_in(png_with({{"charade", "x"}})); }, testing::refuses_with("no character card"));
  EXPECT_THAT([] { character_in(png_with({{"chara", "{}"}})); }, testing::refuses_with("damaged"));
  EXPECT_THAT([&] { character_in(png_with({{"chara", older}}).substr(0, 50)); },
              testing::refuses_with("cut short"));
  EXPECT_THAT([] { character_in("PK\3\4"); }, testing::refuses_with("card.json"));
}

TEST(card_file, macros_are_expanded_and_notes_stay_private) {
  EXPECT_EQ(expanded_macros("{{CHAR}} sees <USER>.{{// {{char}} lies}}{{comment: a}}{{hidden_key:b}}"),
            "Marit sees {{user}}.");
  EXPECT_EQ(expanded_macros("a\n{{trim}}\nb{{newline}}{{reverse:猫a}} {{roll:3d1+2}} {{roll:D1}}"),
            "ab\na猫 5 1");
  EXPECT_EQ(expanded_macros(R"({{random:a\,b}} {{pick::c,d::c,d}} {{pick::{{char}},{{char}}}})"),
            "a,b c,d Marit");
  EXPECT_EQ(expanded_macros("{{time}} {{roll:x}} }} {{{char}}} {{open"),
            "{{time}} {{roll:x}} }} {Marit} {{open");
  const auto draws = join(std::vector<std::string>(40, "{{random:x,y}}"), "");
  EXPECT_THAT(expanded_macros(draws), AllOf(HasSubstr("x"), HasSubstr("y"), ::testing::SizeIs(40)));
  EXPECT_EQ(expanded_macros(draws), expanded_macros(draws));

  std::vector<std::string> notes;
  character_from_card(json::parse(R"({"data": {"name": "A", "scenario": "{{getvar::a}}", "character_book":
    {"entries": [{"keys": ["/(?<=a)b/"], "content": "c"}]}}})"),
                      "", notes);
  EXPECT_THAT(notes, ::testing::ElementsAre(HasSubstr("getvar"), HasSubstr("1 key")));
}

TEST(card_file, the_users_name_is_filled_when_a_prompt_is_built) {
  auto character = character_in(R"({"name": "Marit", "description": "She owes {{user}} a coin."})");
  const auto plain = system_prompt_of(character, {"Hi"});
  EXPECT_THAT(plain, ::testing::EndsWith("She owes User a coin."));
  character.prompt = "{{description}}";
  EXPECT_THAT(system_prompt_of(character, {"Hi"}, {"S\\1 {{user}}", {"Has a dog."}}),
              AllOf(HasSubstr("She owes S\\1 {{user}} a coin.\n\nYou are talking with S\\1 {{user}}."),
                    ::testing::EndsWith("\n- Has a dog.")));
}

TEST(card_file, lore_is_in_the_prompt_while_its_keys_occur) {
  const auto character =
      character_in(R"({"name": "M", "character_book": {"recursive_scanning": true, "entries": [
    {"keys": ["Oar", "灯台"], "content": "@@depth 4\n<1> See the ledger."},
    {"keys": ["ledger"], "content": "<2>"},
    {"keys": ["Rose"], "case_sensitive": true, "content": "<3>"},
    {"keys": ["/tides?/i"], "selective": true, "secondary_keys": ["low"], "content": "<4>"},
    {"keys": ["gull"], "content": "@@exclude_keys egg,nest\n@@unknown\n@@@scan_depth 3\n<5>"},
    {"keys": ["fog|mist"], "use_regex": true, "content": "@@activate_only_after 1\n<6>"},
    {"keys": ["C++"], "use_regex": true, "selective": true, "secondary_keys": ["a", "b"],
     "extensions": {"selectiveLogic": 1}, "content": "<7>"},
    {"keys": ["oar"], "content": "@@dont_activate\n<8>"},
    {"keys": ["never"], "content": "@@activate\nAlways."}]}})");
  EXPECT_EQ(character.description, "Always.");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{{{"Come aboard, rose."}, ""},
                                                                            {{"An OAR!"}, "12"},
                                                                            {{"あの灯台は？"}, "12"},
                                                                            {{"oar", "b", "c"}, ""},
                                                                            {{"Rose"}, "3"},
                                                                            {{"Tides"}, ""},
                                                                            {{"low Tides"}, "4"},
                                                                            {{"gull", "b", "c"}, "5"},
                                                                            {{"gull egg"}, ""},
                                                                            {{"mist"}, ""},
                                                                            {{"a", "b", "mist"}, "6"},
                                                                            {{"C++ a"}, "7"},
                                                                            {{"C++ a b"}, ""}};
  for (const auto& [turns, expected] : cases) {
    const auto prompt = system_prompt_of(character, turns);
    std::string found = "12345678";
    std::erase_if(found, [&](char number) { return !contains(prompt, fmt::format("<{}>", number)); });
    EXPECT_EQ(found, expected) << join(turns, "/");
    EXPECT_THAT(prompt, Not(HasSubstr("@@")));
  }
}

TEST(card_file, lore_over_its_budget_loses_its_first_entries) {
  const auto character = character_in(R"({"name": "M", "character_book": {"token_budget": "5", "entries": [
    {"keys": ["k"], "insertion_order": 9, "content": "a b c"}, {"keys": ["k"], "insertion_order": 1, "content": "x y z"}]}})");
  EXPECT_THAT(system_prompt_of(character, {"k"}), AllOf(HasSubstr("a b c"), Not(HasSubstr("x y z"))));
}

const json& shared_card() {
  static const auto card = json::parse(R"({"spec": "chara_card_v3", "spec_version": "3.0", "name": "Ferry",
    "data": {"name": "Ferry", "nickname": "Marit", "description": "{{char}} is {{random:glad,gruff}}.{{// secret}}",
    "first_mes": "Hi {{user}}.", "mes_example": "<START>\n{{user}}: Far?\nFerry: No.", "alternate_greetings": ["Ho."],
    "creator": "Ann", "assets": [{"uri": "ccdefault:"}], "extensions": {"other": {"a": 1}},
    "character_book": {"entries": [{"id": 7, "keys": ["oar"], "content": "@@depth 2\nAsh."}, {"content": "Loose."}]}}})");
  return card;
}

RC_GTEST_PROP(card_file, an_exported_card_reads_back_as_the_same_character,
              (bool has_card, bool is_renamed)) {
  const std::vector<std::string> parts{"a",         "猫",      "\n\n", "{{user}}", "{{// x}}",
                                       "\nUser: b", "<START>", "@@c",  "- "};
  const auto some_text = [&](std::size_t number) {
    return fmt::format("{}{}.", number,
                       join(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)), ""));
  };
  std::vector<std::string> notes;
  auto card = has_card ? shared_card() : json();
  auto character =
      has_card ? character_from_card(card, is_renamed ? "Meg" : "", notes) : character_file{"Meg"};
  // The second export starts from the first.
  for (int round = 0; round < 2; ++round) {
    character.description = trimmed(character.description + "\n\n" + some_text(0));
    character.rules = {some_text(0), some_text(1)};
    for (auto left = *rc::gen::inRange(0, 14); left > 0; --left) {
      character.dialogues.push_back(
          {left % 2 == 0 ? "" : some_text(0), some_text(character.dialogues.size())});
      character.documents.push_back(some_text(character.documents.size()));
    }
    character.model_settings = {{"language", "ja"}};
    card = card_of(character, card);
    RC_ASSERT(to_text(character_in(to_text(card))) == to_text(character));
  }
}

TEST(card_file, an_export_keeps_the_original_and_yields_to_later_edits) {
  auto character = character_in(to_text(shared_card()));
  character.rules = {"Say we."};
  character.documents.emplace_back("New.");
  auto card = card_of(character, shared_card());
  const auto original = shared_card().flatten();
  for (const auto& [path, value] : original.items()) {
    EXPECT_EQ(card.at(json::json_pointer{path}), value) << path;
  }
  auto& fields = card.at("data");
  EXPECT_EQ(fields.at("post_history_instructions"), "{{original}}\n\n- Say we.");
  EXPECT_EQ(fields.at("character_book").at("entries").back().at("id"), 8);
  // What SillyTavern's validator requires of version 2.
  const auto fresh = card_of({"Meg"}, nullptr);
  EXPECT_EQ(text_at(fresh, "spec") + text_at(fresh, "spec_version"), "chara_card_v22.0");
  EXPECT_THAT(names_in(fresh.at("data")),
              ::testing::UnorderedElementsAre("name", "description", "personality", "scenario", "first_mes",
                                              "mes_example", "creator_notes", "system_prompt",
                                              "post_history_instructions", "alternate_greetings", "tags",
                                              "creator", "character_version", "extensions"));

  fields["post_history_instructions"] = "- Say ye.";
  EXPECT_THAT(system_prompt_of(character_in(to_text(card)), {"Hi"}),
              AllOf(HasSubstr("Say ye."), Not(AnyOf(HasSubstr("Say we."), HasSubstr("secret")))));
  EXPECT_THAT(character_in(to_text(card)).rules, ::testing::ElementsAre("Say ye."));
}

TEST(card_file, an_example_that_is_deleted_from_an_export_is_gone) {
  auto card =
      card_of({.name = "Meg", .dialogues = {{"Where?", "At 4 Elm St."}, {"When?", "At noon."}}}, nullptr);
  card.at("data").at("mes_example") = "<START>\n{{user}}: When?\n{{char}}: At noon.";
  EXPECT_THAT(to_text(card), Not(HasSubstr("Elm")));
  EXPECT_EQ(character_in(to_text(card)).dialogues.size(), 1);
}

}  // namespace
}  // namespace understudy::simulation
