#include "simulation/character_file.hpp"

#include "core/text.hpp"

namespace understudy::simulation {
namespace {

constexpr std::string_view file_format = "understudy-character";
/// Version 2 adds lore. A file without any is written as version 1, which earlier releases open.
constexpr std::int64_t file_version = 2;
const std::vector<std::string> model_setting_names{"model", "max_tokens", "temperature", "reasoning_effort",
                                                   "top_p", "stop",       "language"};

/// Unlike a list of settings, it may be empty or repeat itself.
std::vector<std::string> texts_at(const settings_reader& file, std::string_view name) {
  const auto& list = file.raw(name);
  const auto is_text = [](const json& each) {
    return each.is_string() && !trim(to_display_string(each)).empty();
  };
  if (!list.is_null() && (!list.is_array() || !std::ranges::all_of(list, is_text))) {
    file.refuse(name, "must be a list of texts, none of them empty.");
  }
  return {list.begin(), list.end()};
}

std::vector<std::vector<std::string>> key_lists_at(const settings_reader& entry, std::string_view name) {
  std::vector<std::vector<std::string>> lists;
  for (const auto& list : entry.raw(name)) {
    if (!list.is_array() || list.empty() || !std::ranges::all_of(list, &json::is_string)) {
      entry.refuse(name, R"(must be a list of lists of keys, as in [["boat", "ferry"]].)");
    }
    lists.emplace_back(list.begin(), list.end());
  }
  return lists;
}

datasets::lore_entry lore_entry_at(const settings_reader& entry) {
  const auto count = [&](std::string_view name, std::int64_t fallback) {
    return static_cast<std::size_t>(entry.integer(name, 0, datasets::lore_messages_max).value_or(fallback));
  };
  if (!entry.has("text")) {
    entry.refuse("text", "is missing. Add one, or remove the entry.");
  }
  return {.text = entry.text("text").value_or(""),
          .keys = texts_at(entry, "keys"),
          .with = key_lists_at(entry, "with"),
          .without = key_lists_at(entry, "without"),
          .scan_depth = count("scan_depth", 2),
          .after_replies = count("after_replies", 0),
          .recursive = entry.flag("recursive").value_or(false)};
}

void check_format(const json& file) {
  if (text_at(file, "format") != file_format) {
    throw setting_error{
        "format",
        "It is not a character file. `understudy export` writes one, as character.json. For a "
        "character card, name it as card under [data] in an experiment, and run that."};
  }
  if (count_at(file, "version").value_or(file_version) > file_version) {
    throw setting_error{"version", "A newer Understudy wrote it. Upgrade to use it."};
  }
}

}  // namespace

const settings_table<retrieval_limits>& retrieval_limits::table() {
  using setting::integer;
  static const settings_table<retrieval_limits> rows{
      integer("retrieve", &retrieval_limits::dialogues, 0, 1000, "How many dialogue pairs a prompt holds."),
      integer("retrieve_documents", &retrieval_limits::documents, 0, 1000,
              "How many passages a prompt holds."),
      integer("memory_tokens", &retrieval_limits::memory_tokens, 0, 10'000'000,
              "How much of a conversation a prompt holds.")};
  return rows;
}

retrieval_limits retrieval_limits::parse(const settings_reader& values) {
  retrieval_limits limits;
  table().read(values, limits);
  return limits;
}

character_file character_file::parse(const json& file) {
  check_format(file);
  auto field_names = retrieval_limits::table().names();
  field_names.insert(field_names.end(), model_setting_names.begin(), model_setting_names.end());
  field_names.insert(field_names.end(),
                     {"format", "version", "name", "description", "greeting", "embedding_model", "rules",
                      "prompt", "opening", "dialogues", "documents", "lore", "lore_tokens"});
  const settings_reader fields{file, "", field_names};
  const auto text_of = [&](std::string_view field) {
    return fields.raw(field) == json("") ? "" : fields.text(field).value_or("");
  };
  character_file character{.name = text_of("name"),
                           .description = text_of("description"),
                           .greeting = text_of("greeting"),
                           .embedding_model = text_of("embedding_model"),
                           .retrieval = retrieval_limits::parse(fields),
                           .rules = texts_at(fields, "rules"),
                           .prompt = text_of("prompt"),
                           .documents = texts_at(fields, "documents")};
  character.set_model_settings(file);
  if (trim(character.name).empty()) {
    fields.refuse("name", "is missing. Add one.");
  }
  for (const auto& turn : fields.tables("opening", {"role", "content"})) {
    turn.choice("role", {"system", "user", "assistant"});
    turn.text("content");
  }
  character.opening = {fields.raw("opening").begin(), fields.raw("opening").end()};
  for (const auto& pair : fields.tables("dialogues", {"prompt", "response"})) {
    character.dialogues.push_back(
        {pair.raw("prompt").is_string() ? to_display_string(pair.raw("prompt")) : "",
         std::string{trim(pair.text("response").value_or(""))}});
    if (character.dialogues.back().response.empty()) {
      pair.refuse("response", "is missing. Add one, or remove the pair.");
    }
  }
  for (const auto& entry : fields.tables(
           "lore", {"text", "keys", "with", "without", "scan_depth", "after_replies", "recursive"})) {
    character.lore.push_back(lore_entry_at(entry));
  }
  character.lore_tokens = fields.integer("lore_tokens", 0, lore_tokens_max).value_or(character.lore_tokens);
  return character;
}

void character_file::set_model_settings(const json& experiment) {
  for (const auto& key : model_setting_names) {
    if (!member(experiment, key).is_null()) {
      model_settings[key] = experiment.at(key);
    }
  }
}

std::string with_user_name(std::string_view text, std::string_view name) {
  std::string filled;
  for (auto place = text.find(datasets::user_macro); place != std::string_view::npos;
       place = text.find(datasets::user_macro)) {
    filled.append(text.substr(0, place)).append(name.empty() ? "User" : name);
    text.remove_prefix(place + datasets::user_macro.size());
  }
  return filled.append(text);
}

void to_json(json& out, const character_file& character) {
  out = {{"format", file_format},          {"version", character.lore.empty() ? 1 : file_version},
         {"name", character.name},         {"description", character.description},
         {"greeting", character.greeting}, {"rules", character.rules}};
  out.update(character.model_settings);
  out["embedding_model"] = character.embedding_model;
  out.update(retrieval_limits::table().write(character.retrieval));
  out.update({{"prompt", character.prompt},
              {"opening", character.opening},
              {"dialogues", character.dialogues},
              {"documents", character.documents}});
  if (!character.lore.empty()) {
    out.update({{"lore", character.lore}, {"lore_tokens", character.lore_tokens}});
  }
}

}  // namespace understudy::simulation
