#include "simulation/character_card.hpp"

#include <re2/re2.h>

#include <set>

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/card.hpp"
#include "datasets/documents.hpp"

namespace understudy::simulation {
namespace {

/// Our member of a card's `extensions`, and of those of a lore entry that we added.
constexpr const char* card_extension = "understudy";
/// Other programs put every example in the prompt, so an export fills `mes_example` only up to this many.
constexpr std::size_t examples_shown_max = 10;

/// What an export adds to a card. Other programs read it in the card's usual fields. The extension says which
/// part of those it is, so that it can be taken out again.
struct card_additions {
  std::string description;
  std::vector<std::string> rules;
  /// These are in the extension alone. A pair in `mes_example` has no copy here, so deleting it there is
  /// enough.
  std::vector<datasets::dialogue_pair> dialogues;
  std::vector<std::string> documents;

  std::string rules_text() const { return rules.empty() ? "" : "- " + join(rules, "\n- "); }
};

void append_to_field(json& fields, const char* name, const std::string& text) {
  if (const auto before = text_at(fields, name); !text.empty()) {
    fields[name] = before.empty() ? text : before + "\n\n" + text;
  }
}

/// False if the field no longer has the text, because it has been edited. The field then stands as it is.
bool remove_from_field(json& fields, const char* name, std::string text) {
  auto whole = text_at(fields, name);
  std::erase(whole, '\r');
  std::erase(text, '\r');
  const auto place = text.empty() ? std::string::npos : whole.rfind(text);
  if (place != std::string::npos) {
    fields[name] = trimmed(whole.erase(place, text.size()));
  }
  return place != std::string::npos;
}

/// Takes the list off the end of the closing instructions, where an export put its rules.
std::vector<std::string> take_edited_rules(json& fields) {
  const auto instructions = text_at(fields, "post_history_instructions");
  auto rest = trim(instructions);
  std::vector<std::string> rules;
  for (auto start = rest.rfind('\n') + 1; rest.substr(start).starts_with("- ");
       start = rest.rfind('\n') + 1) {
    rules.emplace(rules.begin(), trim(rest.substr(start + 2)));
    rest = trim(rest.substr(0, start));
  }
  fields["post_history_instructions"] = rest;
  return rules;
}

std::vector<std::string> take_added_entries(json& fields) {
  std::vector<std::string> documents;
  auto others = json::array();
  for (const auto& entry : member(member(fields, "character_book"), "entries")) {
    if (member(member(entry, "extensions"), card_extension) == true && member(entry, "keys").empty() &&
        member(entry, "enabled") == true && member(entry, "constant") != true &&
        !trim(text_at(entry, "content")).empty()) {
      documents.push_back(text_at(entry, "content"));
    } else {
      others.push_back(entry);
    }
  }
  if (!others.empty() || !documents.empty()) {
    fields["character_book"]["entries"] = std::move(others);
  }
  return documents;
}

/// Leaves the card's `data` as it was before an export added to it, but for its examples.
card_additions take_additions(json& fields) {
  const auto extension = member(member(fields, "extensions"), card_extension);
  card_additions added{.description = text_at(extension, "description"),
                       .documents = take_added_entries(fields)};
  for (const auto& rule : member(extension, "rules")) {
    if (rule.is_string() && !trim(to_display_string(rule)).empty()) {
      added.rules.push_back(rule);
    }
  }
  for (const auto& pair : member(extension, "dialogues")) {
    if (!trim(text_at(pair, "response")).empty()) {
      added.dialogues.push_back({text_at(pair, "prompt"), text_at(pair, "response")});
    }
  }
  if (!remove_from_field(fields, "description", added.description)) {
    added.description.clear();
  }
  if (!added.rules.empty() && !remove_from_field(fields, "post_history_instructions", added.rules_text())) {
    added.rules = take_edited_rules(fields);
  }
  return added;
}

/// Those of `all` that are neither among `known` nor repeats.
template <class Text>
std::vector<Text> new_among(std::vector<Text> all, const std::vector<Text>& known = {}) {
  std::set<Text> seen{known.begin(), known.end()};
  std::erase_if(all, [&](const Text& each) { return !seen.insert(each).second; });
  return all;
}

character_file with_additions(datasets::character_card card, card_additions added) {
  std::vector<std::string> documents;
  for (const auto& text : card.lore.unkeyed) {
    std::ranges::move(datasets::passages_of(text), std::back_inserter(documents));
  }
  std::ranges::move(added.documents, std::back_inserter(documents));
  std::ranges::move(added.dialogues, std::back_inserter(card.examples));
  return {.name = card.name,
          .description = trimmed(card.description + "\n\n" + added.description),
          .greeting = card.greeting,
          .rules = std::move(added.rules),
          .dialogues = new_among(std::move(card.examples)),
          .documents = new_among(std::move(documents)),
          .lore = std::move(card.lore.keyed)};
}

/// Sets each member of `defaults` that `object` lacks, or has with another type.
void complete_members(json& object, const json& defaults) {
  for (const auto& [name, value] : defaults.items()) {
    if (member(object, name).type() != value.type()) {
      object[name] = value;
    }
  }
}

/// Gives the card every field that its version requires.
void complete_card(json& card) {
  auto& fields = card["data"];
  for (const auto* name :
       {"description", "personality", "scenario", "first_mes", "mes_example", "creator_notes",
        "system_prompt", "post_history_instructions", "creator", "character_version"}) {
    complete_members(fields, {{name, ""}});
  }
  complete_members(
      fields,
      {{"alternate_greetings", json::array()}, {"tags", json::array()}, {"extensions", json::object()}});
  if (text_at(card, "spec") == "chara_card_v3") {
    complete_members(fields, {{"group_only_greetings", json::array()}});
    complete_members(card, {{"spec_version", "3.0"}});
  } else {
    card.update({{"spec", "chara_card_v2"}, {"spec_version", "2.0"}});
  }
}

/// SillyTavern, too, retrieves an entry that is `vectorized` by its meaning.
void add_entries(json& fields, const std::vector<std::string>& documents) {
  if (documents.empty() && !member(fields, "character_book").is_object()) {
    return;
  }
  complete_members(fields, {{"character_book", json::object()}});
  auto& book = fields["character_book"];
  complete_members(book, {{"entries", json::array()}, {"extensions", json::object()}});
  auto id = book.at("entries").size();
  for (const auto& entry : book.at("entries")) {
    id = std::max<std::size_t>(id, count_at(entry, "id").value_or(0));
  }
  for (const auto& text : documents) {
    book["entries"].push_back({{"id", ++id},
                               {"keys", json::array()},
                               {"content", text},
                               {"enabled", true},
                               {"insertion_order", 100},
                               {"use_regex", false},
                               {"extensions", {{"vectorized", true}, {card_extension, true}}}});
  }
}

/// Adds the first of `pairs` to `mes_example`, while there is room and they read back as they are. Returns
/// the rest.
std::vector<datasets::dialogue_pair> show_examples(json& card, std::vector<datasets::dialogue_pair> pairs) {
  auto shown = datasets::parse_card(card, "").examples;
  auto next = pairs.begin();
  for (; next != pairs.end() && shown.size() < examples_shown_max; ++next) {
    auto longer = card;
    const auto question = next->prompt.empty() ? "" : "{{user}}: " + next->prompt + '\n';
    append_to_field(longer.at("data"), "mes_example", "<START>\n" + question + "{{char}}: " + next->response);
    shown.push_back(*next);
    if (datasets::parse_card(longer, "").examples != shown) {
      break;
    }
    card.at("data").at("mes_example") = longer.at("data").at("mes_example");
  }
  return {next, pairs.end()};
}

void rename_card(json& fields, const std::string& name) {
  const auto old_name = trimmed(text_at(fields, "name"));
  const auto nickname = trimmed(text_at(fields, "nickname"));
  if (name != (nickname.empty() ? old_name : nickname)) {
    auto examples = text_at(fields, "mes_example");
    RE2::GlobalReplace(&examples, "(?m)^[ \t]*" + RE2::QuoteMeta(old_name) + "[ \t]*:", "{{char}}:");
    fields.update({{"name", name}, {"mes_example", examples}});
    fields.erase("nickname");
  }
}

}  // namespace

character_file character_from_card(const datasets::data_file& file) {
  std::vector<std::string> notes;
  return character_from_card(datasets::read_card(file), "", notes);
}

character_file character_from_card(const json& card, std::string_view name, std::vector<std::string>& notes) {
  auto plain = card;
  auto& fields = plain.at("data");
  auto added = take_additions(fields);
  auto read = datasets::parse_card(plain, name);
  std::ranges::move(read.notes, std::back_inserter(notes));
  const auto budget = std::min(read.lore.token_budget, lore_tokens_max);
  auto character = with_additions(std::move(read), std::move(added));
  character.lore_tokens = budget > 0 ? budget : character.lore_tokens;
  if (const auto language = text_at(member(member(fields, "extensions"), card_extension), "language");
      !language.empty()) {
    character.model_settings["language"] = language;
  } else if (const auto prose = character.description + character.greeting;
             has_kana(prose) && ascii_byte_surplus(prose) < 0) {
    character.model_settings["language"] = "ja";
  }
  return character;
}

json card_of(const character_file& character, json original) {
  auto card = std::move(original);
  if (card.is_null()) {
    card = {{"data", {{"name", character.name}, {"first_mes", character.greeting}}}};
  }
  complete_card(card);
  auto& fields = card.at("data");
  take_additions(fields);
  rename_card(fields, character.name);

  const auto own = with_additions(datasets::parse_card(card, ""), {});
  const card_additions added{
      trimmed(character.description.substr(
          character.description.starts_with(own.description) ? own.description.size() : 0)),
      character.rules, show_examples(card, new_among(character.dialogues, own.dialogues)),
      new_among(character.documents, own.documents)};
  // These instructions replace those of the program's user, unless they name them.
  if (!added.rules.empty() && text_at(fields, "post_history_instructions").empty()) {
    fields["post_history_instructions"] = "{{original}}";
  }
  append_to_field(fields, "description", added.description);
  append_to_field(fields, "post_history_instructions", added.rules_text());
  add_entries(fields, added.documents);
  fields["extensions"][card_extension] = {{"language", text_at(character.model_settings, "language")},
                                          {"description", added.description},
                                          {"rules", added.rules},
                                          {"dialogues", added.dialogues}};
  // SillyTavern repeats the fields of version 1 beside `data`.
  for (const auto* name : {"name", "description", "mes_example"}) {
    if (card.contains(name)) {
      card.at(name) = fields.at(name);
    }
  }
  return card;
}

}  // namespace understudy::simulation
