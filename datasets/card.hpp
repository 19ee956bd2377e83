#pragma once

#include "datasets/dialogues.hpp"

namespace understudy::datasets {

/// What a Character Card says, with its placeholders for the two names filled in.
struct character_card {
  std::string name;
  /// Its system prompt, description, personality, scenario, constant lore and closing instructions.
  std::string description;
  std::string greeting;
  std::vector<dialogue_pair> examples;
  /// The other enabled entries of its lorebook.
  std::vector<std::string> lore;
};

/// Reads the JSON of version 2, and what versions 1 and 3 have in common with it. `name`, unless empty,
/// replaces the name on the card. Throws `input_error`.
character_card read_card(const data_file& file, std::string_view name);

}  // namespace understudy::datasets
