#include "studies/character/character_reader.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "datasets/documents.hpp"
#include "datasets/folder.hpp"
#include "simulation/character_card.hpp"

namespace understudy::character {
namespace {

/// A character is held in memory, and exported as one file.
constexpr std::size_t retrievable_bytes_max = std::size_t{16} << 20;

/// Adds dialogue pairs and passages to a character, skipping duplicates and enforcing the size limit.
class retrieval_collector {
public:
  explicit retrieval_collector(simulation::character_file& character) : character_{character} {}

  void add(datasets::dialogue_pair pair) {
    if (is_new(pair.prompt + '\0' + pair.response)) {
      character_.dialogues.push_back(std::move(pair));
    }
  }

  void add(std::string passage) {
    if (is_new(passage)) {
      character_.documents.push_back(std::move(passage));
    }
  }

  std::size_t duplicates = 0;

private:
  bool is_new(std::string text) {
    const auto size = text.size();
    if (!seen_.insert(std::move(text)).second) {
      ++duplicates;
      return false;
    }
    bytes_ += size;
    if (bytes_ > retrievable_bytes_max) {
      throw input_error{
          "The character's dialogues and documents hold more than {} MiB of text. Choose among them.",
          retrievable_bytes_max >> 20};
    }
    return true;
  }

  simulation::character_file& character_;
  std::set<std::string> seen_;
  std::size_t bytes_ = 0;
};

void add_card(const json& document, simulation::character_file& character, retrieval_collector& collector,
              std::vector<std::string>& notes) {
  auto card = simulation::character_from_card(document, character.name, notes);
  if (!card.rules.empty()) {
    notes.push_back(
        fmt::format("Left out the {} that an earlier run put on the card. To keep one, list it under "
                    "[[character.rules]].",
                    counted(card.rules.size(), "rule")));
  }
  if (!card.lore.empty()) {
    notes.push_back(fmt::format("The card's lore has {}, in the prompt while its keys occur.",
                                counted(card.lore.size(), "keyed text")));
  }
  character.name = card.name;
  character.description = trim(card.description + "\n\n" + character.description);
  character.greeting = card.greeting;
  character.lore = std::move(card.lore);
  character.lore_tokens = card.lore_tokens;
  for (auto& pair : card.dialogues) {
    collector.add(std::move(pair));
  }
  for (auto& passage : card.documents) {
    collector.add(std::move(passage));
  }
}

}  // namespace

void for_each_table(const datasets::data_file& source,
                    const std::function<void(const datasets::data_file&)>& visit) {
  bool has_table = false;
  datasets::for_each_file(source, [&](const datasets::data_file& file) {
    if (file.path == source.path || datasets::is_named_as_table(file) ||
        datasets::has_ending(file, {".xlsx"})) {
      has_table = true;
      visit(file);
    }
  });
  if (!has_table) {
    throw input_error{"{} has no .csv, .tsv, .json, .jsonl or .xlsx file. Add one, or remove it from [data].",
                      source.name};
  }
}

simulation::character_file read_character(const simulation::data_files& files, const json& card,
                                          const study_settings& settings, const datasets::column_map& columns,
                                          report::result_schema& schema) {
  simulation::character_file character{settings.name, settings.description};
  retrieval_collector collector{character};
  const auto add = [&](auto entry) { collector.add(std::move(entry)); };
  std::size_t unused = 0;
  if (!card.is_null()) {
    add_card(card, character, collector, schema.notes);
  }
  if (files.contains("dialogues")) {
    // A chat log calls the character by the card's name, and not by its nickname.
    for_each_table(files.at("dialogues"), [&](const datasets::data_file& file) {
      unused +=
          datasets::read_dialogues(file, columns, character.name, add, text_at(member(card, "data"), "name"));
    });
  }
  if (files.contains("documents")) {
    const auto& source = files.at("documents");
    const auto before = character.documents.size() + collector.duplicates;
    const auto others = datasets::read_documents(source, columns, add);
    if (character.documents.size() + collector.duplicates == before) {
      throw input_error{"{} has no text. Give a .txt or .md file, a table, or a folder of those.",
                        source.name};
    }
    if (!others.empty()) {
      schema.notes.push_back(fmt::format("Left out {} that are neither text nor tables, such as {}.",
                                         counted(others.size(), "file"), others.front()));
    }
  }
  schema.notes.push_back(fmt::format("{} has {} and {} to retrieve from.", character.name,
                                     counted(character.dialogues.size(), "pair"),
                                     counted(character.documents.size(), "passage")));
  if (unused + collector.duplicates > 0) {
    schema.notes.push_back(fmt::format("Left out {} without a response of its own, and {}.",
                                       counted(unused, "row"), counted(collector.duplicates, "repeat")));
  }
  schema.data = {{"name", character.name},
                 {"dialogues", character.dialogues.size()},
                 {"passages", character.documents.size()},
                 {"without_response", unused},
                 {"repeats", collector.duplicates}};
  return character;
}

}  // namespace understudy::character
