#include "simulation/character_card.hpp"

#include "datasets/card.hpp"
#include "datasets/documents.hpp"

namespace understudy::simulation {

character_file character_from_card(const datasets::data_file& file) {
  std::vector<std::string> notes;
  return character_from_card(datasets::read_card(file), "", notes);
}

character_file character_from_card(const json& card, std::string_view name, std::vector<std::string>& notes) {
  auto read = datasets::parse_card(card, name);
  std::ranges::move(read.notes, std::back_inserter(notes));
  character_file character{.name = read.name,
                           .description = read.description,
                           .greeting = read.greeting,
                           .dialogues = std::move(read.examples),
                           .lore = std::move(read.lore.keyed)};
  if (const auto budget = count_at(member(member(card, "data"), "character_book"), "token_budget");
      budget > 0) {
    character.lore_tokens = std::min(budget.value_or(0), lore_tokens_max);
  }
  for (const auto& text : read.lore.unkeyed) {
    std::ranges::move(datasets::passages_of(text), std::back_inserter(character.documents));
  }
  return character;
}

}  // namespace understudy::simulation
