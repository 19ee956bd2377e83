#include "studies/character/lore.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "datasets/card.hpp"
#include "datasets/documents.hpp"

namespace understudy::character {
namespace {

/// A character is held in memory, and travels as one file.
constexpr std::size_t lore_bytes_max = std::size_t{16} << 20;

/// Gathers what can be retrieved, without repeats.
class lore_keeper {
public:
  explicit lore_keeper(simulation::character_file& into) : into_{into} {}

  void add(datasets::dialogue_pair pair) {
    if (is_new(pair.prompt + '\0' + pair.response)) {
      into_.dialogues.push_back(std::move(pair));
    }
  }

  void add(std::string passage) {
    if (is_new(passage)) {
      into_.documents.push_back(std::move(passage));
    }
  }

  std::size_t repeats = 0;

private:
  bool is_new(std::string text) {
    const auto size = text.size();
    if (!seen_.insert(std::move(text)).second) {
      ++repeats;
      return false;
    }
    bytes_ += size;
    if (bytes_ > lore_bytes_max) {
      throw input_error{
          "The character's dialogues and documents hold more than {} MiB of text. Choose among them.",
          lore_bytes_max >> 20};
    }
    return true;
  }

  simulation::character_file& into_;
  std::set<std::string> seen_;
  std::size_t bytes_ = 0;
};

void take_card(const datasets::data_file& file, simulation::character_file& who, lore_keeper& lore) {
  auto card = datasets::read_card(file, who.name);
  who.name = card.name;
  who.description = trim(card.description + "\n\n" + who.description);
  who.greeting = card.greeting;
  for (auto& pair : card.examples) {
    lore.add(std::move(pair));
  }
  for (const auto& entry : card.lore) {
    for (auto& passage : datasets::passages_of(entry)) {
      lore.add(std::move(passage));
    }
  }
}

}  // namespace

simulation::character_file read_lore(const simulation::data_files& files, const study_settings& chosen,
                                     const datasets::column_map& columns, report::result_schema& found) {
  simulation::character_file who{chosen.name, chosen.description};
  lore_keeper lore{who};
  const auto add = [&](auto entry) { lore.add(std::move(entry)); };
  std::size_t unused = 0;
  if (files.contains("card")) {
    take_card(files.at("card"), who, lore);
  }
  if (files.contains("dialogues")) {
    unused = datasets::read_dialogues(files.at("dialogues"), columns, who.name, add);
  }
  if (files.contains("documents")) {
    const auto& source = files.at("documents");
    const auto before = who.documents.size() + lore.repeats;
    const auto others = datasets::read_documents(source, columns, add);
    if (who.documents.size() + lore.repeats == before) {
      throw input_error{"{} has no text. Give a .txt or .md file, a table, or a folder of those.",
                        source.name};
    }
    if (!others.empty()) {
      found.notes.push_back(fmt::format("Left out {} that are neither text nor tables, such as {}.",
                                        counted(others.size(), "file"), others.front()));
    }
  }
  found.notes.push_back(fmt::format("{} has {} and {} to retrieve from.", who.name,
                                    counted(who.dialogues.size(), "pair"),
                                    counted(who.documents.size(), "passage")));
  if (unused + lore.repeats > 0) {
    found.notes.push_back(fmt::format("Left out {} without a response of its own, and {}.",
                                      counted(unused, "row"), counted(lore.repeats, "repeat")));
  }
  found.data = {{"name", who.name},
                {"dialogues", who.dialogues.size()},
                {"passages", who.documents.size()},
                {"without_response", unused},
                {"repeats", lore.repeats}};
  return who;
}

}  // namespace understudy::character
