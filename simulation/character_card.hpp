#pragma once

#include "simulation/character_file.hpp"

namespace understudy::simulation {

/// The character of a Character Card, which is a JSON or PNG file. The user's name stays open in its texts.
/// Throws `input_error`.
character_file character_from_card(const datasets::data_file& file);

/// The same, from the result of `datasets::read_card`. `name`, unless empty, replaces the name on the card.
/// What could not be carried over is added to `notes`.
character_file character_from_card(const json& card, std::string_view name, std::vector<std::string>& notes);

/// The character as a card of version 2, or of version 3 if `original` is. `original` is the card that the
/// character was made from, or null, and all its fields are kept. `character_from_card` reads back the same
/// texts, rules and lore. Of the model's settings a card has only the language.
json card_of(const character_file& character, json original);

}  // namespace understudy::simulation
