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

/// Reads rows that are pairs, chat messages, a script's lines or a log of SillyTavern. Messages by the
/// assistant, by `speaker` or by `alias` are the character's. Returns how many rows held nothing to use.
std::size_t read_dialogues(const data_file& file, const column_map& columns, std::string_view speaker,
                           const std::function<void(dialogue_pair)>& visit, std::string_view alias = {});

}  // namespace understudy::datasets
