#pragma once

#include "datasets/dialogues.hpp"
#include "datasets/lorebook.hpp"

namespace understudy::datasets {

/// What a Character Card says, with every macro expanded but `user_macro`.
struct character_card {
  /// Its nickname, if it has one.
  std::string name;
  /// Its system prompt, description, personality, scenario, constant lore, note and closing instructions.
  std::string description;
  std::string greeting;
  std::vector<dialogue_pair> examples;
  lorebook lore;
  /// What could not be carried over, in sentences for the user.
  std::vector<std::string> notes;
};

/// The document in a JSON or PNG file of version 1, 2 or 3. Its fields are under "data", even in version 1.
/// Throws `input_error`.
json read_card(const data_file& file);

/// `name`, unless empty, replaces the name on the card. Throws `input_error`.
character_card parse_card(const json& document, std::string_view name);

}  // namespace understudy::datasets
