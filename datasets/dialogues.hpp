#pragma once

#include "core/json.hpp"
#include "datasets/table.hpp"

namespace understudy::datasets {

/// What was said to a character, and its answer.
struct dialogue_pair {
  /// Empty if the character spoke first.
  std::string prompt;
  std::string response;

  auto operator<=>(const dialogue_pair&) const = default;
};

UNDERSTUDY_JSON_MEMBERS(dialogue_pair, prompt, response)

const table_layout& dialogue_layout();

/// Reads rows that are pairs, chat messages or a script's lines. Messages by the assistant or by `speaker`
/// are the character's. Returns how many rows held nothing to use.
std::size_t read_dialogues(const data_file& file, const column_map& columns, std::string_view speaker,
                           const std::function<void(dialogue_pair)>& visit);

}  // namespace understudy::datasets
