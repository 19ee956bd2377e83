#include "datasets/card.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "datasets/card_png.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t card_name_bytes_max = 400;

std::string card_text(const data_file& file) {
  if (auto text = card_text_in_png(file)) {
    return std::move(*text);
  }
  std::string head(4, '\0');
  head.resize(std::fread(head.data(), 1, head.size(), open_to_read(file.path).get()));
  if (head == "PK\3\4") {
    throw input_error{"{} is a CHARX or another ZIP file. Unzip it, and use its card.json.", file.name};
  }
  if (head == "RIFF" || head.starts_with("\xFF\xD8")) {
    throw input_error{"{} is a picture, but no PNG. Export the character card as PNG or JSON.", file.name};
  }
  return read_text(file);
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
    const bool is_users = label == user_macro || label == "User" || label == "You";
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

json read_card(const data_file& file) {
  auto document = parse_json(card_text(file)).value_or(nullptr);
  if (document.is_object() && !member(document, "data").is_object()) {
    document = {{"data", std::move(document)}};
  }
  const auto& fields = member(document, "data");
  if (trim(text_at(fields, "name")).empty()) {
    throw input_error{"{} is not a character card: {}. Export it again as PNG or JSON.", file.name,
                      document.is_null() ? "it is not valid JSON" : "it has no name"};
  }
  if (std::max(text_at(fields, "name").size(), text_at(fields, "nickname").size()) > card_name_bytes_max) {
    throw input_error{"The name in {} is longer than {} bytes. Shorten it.", file.name, card_name_bytes_max};
  }
  return document;
}

character_card parse_card(const json& document, std::string_view name) {
  const auto& fields = member(document, "data");
  const auto name_on_card = trimmed(text_at(fields, "name"));
  const auto nickname = trimmed(text_at(fields, "nickname"));
  character_card card{nickname.empty() ? name_on_card : nickname};
  card.name = name.empty() ? card.name : name;
  macro_expander macros{card.name};
  const auto text_of = [&](const char* field) { return macros.expand(text_at(fields, field)); };

  card.lore = read_lorebook(member(fields, "character_book"), macros);
  std::vector parts{text_of("system_prompt"), text_of("description"), text_of("personality"),
                    text_of("scenario")};
  std::ranges::copy(card.lore.constant, std::back_inserter(parts));
  parts.push_back(macros.expand(text_at(member(member(fields, "extensions"), "depth_prompt"), "prompt")));
  parts.push_back(text_of("post_history_instructions"));
  std::erase(parts, "");
  card.description = join(parts, "\n\n");
  card.greeting = text_of("first_mes");
  card.examples = examples_in(text_of("mes_example"), card.name, name_on_card);

  if (const auto& unknown = macros.unknown(); !unknown.empty()) {
    card.notes.push_back(fmt::format("These macros of the card are not known, and stay as written: {}.",
                                     printable(join(std::vector(unknown.begin(), unknown.end()), ", "))));
  }
  if (card.lore.unusable_keys > 0) {
    card.notes.push_back(
        fmt::format("The card's lore has {} that RE2 cannot compile, which will never match.",
                    counted(card.lore.unusable_keys, "key")));
  }
  return card;
}

}  // namespace understudy::datasets
