#include "datasets/card.hpp"

#include <re2/re2.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::datasets {
namespace {

json fields_of_card(const data_file& file) {
  std::string head(4, '\0');
  if (std::fread(head.data(), 1, head.size(), open_to_read(file.path).get()) > 0 && head == "\x89PNG") {
    throw input_error{"{} is a picture. Export the character card as JSON.", file.name};
  }
  const auto document = parse_json(read_text(file)).value_or(nullptr);
  const auto& fields = member(document, "data").is_object() ? document.at("data") : document;
  if (trim(text_at(fields, "name")).empty()) {
    throw input_error{"{} is not a character card: {}. Export it again as Character Card V2 JSON.", file.name,
                      document.is_null() ? "it is not valid JSON" : "it has no name"};
  }
  return fields;
}

std::string with_names(std::string text, const std::string& name) {
  static const RE2 character_placeholder{R"((?i)\{\{char\}\}|<bot>|<char>)"};
  static const RE2 user_placeholder{R"((?i)\{\{user\}\}|<user>)"};
  auto escaped = name;
  RE2::GlobalReplace(&escaped, R"(\\)", R"(\\\\)");
  RE2::GlobalReplace(&text, R"((?i)\{\{original\}\}|\r)", "");
  RE2::GlobalReplace(&text, user_placeholder, "User");
  RE2::GlobalReplace(&text, character_placeholder, escaped);
  return std::string{trim(text)};
}

/// Lines start with a name and a colon, and <START> begins another conversation. Text with no speaker belongs
/// to the character.
std::vector<dialogue_pair> examples_in(std::string_view text, const std::string& name,
                                       const std::string& name_on_card) {
  std::vector<dialogue_pair> pairs(1);
  bool user_speaks = false;
  for (auto line : split(text, '\n')) {
    const auto label = contains(line, ":") ? trim(line.substr(0, line.find(':'))) : "";
    const bool starts_conversation = ascii_lower(trim(line)) == "<start>";
    const bool is_users = label == "User" || label == "You";
    if (starts_conversation || (is_users && !pairs.back().response.empty())) {
      pairs.emplace_back();
    }
    if (starts_conversation || is_users || label == name || label == name_on_card) {
      user_speaks = is_users;
      line = starts_conversation ? "" : line.substr(line.find(':') + 1);
    }
    if (auto& turn_text = user_speaks ? pairs.back().prompt : pairs.back().response; !trim(line).empty()) {
      turn_text.append(turn_text.empty() ? "" : "\n").append(trim(line));
    }
  }
  std::erase_if(pairs, [](const auto& pair) { return pair.response.empty(); });
  return pairs;
}

}  // namespace

character_card read_card(const data_file& file, std::string_view name) {
  const auto fields = fields_of_card(file);
  const std::string name_on_card{trim(text_at(fields, "name"))};
  character_card card{name.empty() ? name_on_card : std::string{name}};
  const auto text_of = [&](const json& object, const char* field) {
    return with_names(text_at(object, field), card.name);
  };

  std::vector<std::string> parts;
  for (const auto* field : {"system_prompt", "description", "personality", "scenario"}) {
    parts.push_back(text_of(fields, field));
  }
  for (const auto& entry : member(member(fields, "character_book"), "entries")) {
    if (member(entry, "enabled") != false) {
      (member(entry, "constant") == true ? parts : card.lore).push_back(text_of(entry, "content"));
    }
  }
  parts.push_back(text_of(fields, "post_history_instructions"));
  std::erase(parts, "");
  std::erase(card.lore, "");
  card.description = join(parts, "\n\n");
  card.greeting = text_of(fields, "first_mes");
  card.examples = examples_in(text_of(fields, "mes_example"), card.name, name_on_card);
  return card;
}

}  // namespace understudy::datasets
