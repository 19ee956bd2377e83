#pragma once

#include <memory>

#include "core/json.hpp"
#include "datasets/card_macros.hpp"

namespace re2 {
class RE2;
}

namespace understudy::datasets {

inline constexpr std::size_t lore_entries_max = 10'000;
inline constexpr std::size_t lore_keys_max = 50'000;
/// The largest `scan_depth` and `after_replies`.
inline constexpr std::size_t lore_messages_max = 100'000;

/// A text that is put in the prompt while its keys occur in the conversation. A key is a word or a phrase in
/// any case, or a regular expression as in `/pattern/i`.
struct lore_entry {
  std::string text;
  /// One of them must occur. If there are none, only the other conditions count.
  std::vector<std::string> keys;
  /// One key of each list must occur too.
  std::vector<std::vector<std::string>> with;
  /// The entry is left out if one key of each list occurs.
  std::vector<std::vector<std::string>> without;
  /// How many of the latest messages are searched.
  std::size_t scan_depth = 2;
  /// How many replies the character must have given.
  std::size_t after_replies = 0;
  /// Whether the texts of other entries that are in the prompt are searched too.
  bool recursive = false;

  bool operator==(const lore_entry&) const = default;
};
UNDERSTUDY_JSON_MEMBERS(lore_entry, text, keys, with, without, scan_depth, after_replies, recursive)

/// The enabled entries of a card's `character_book`, in their insertion order.
struct lorebook {
  /// Those that are always in the prompt.
  std::vector<std::string> constant;
  std::vector<lore_entry> keyed;
  /// Those that have no keys, which are retrieved by their meaning.
  std::vector<std::string> unkeyed;
  /// 0 if the book gives none.
  std::int64_t token_budget = 0;
  /// How many keys never match, because RE2 cannot compile them.
  std::size_t unusable_keys = 0;
};

/// Applies each entry's decorators, and removes them from its text.
lorebook read_lorebook(const json& book, macro_expander& macros);

/// Finds the entries that a conversation calls for. Safe to share among threads.
class lore_matcher {
public:
  /// Throws `input_error` if there are more than `lore_keys_max` keys.
  explicit lore_matcher(std::vector<lore_entry> entries);

  /// The texts, in the entries' order. If they exceed `tokens_max`, the later entries are kept.
  std::vector<std::string> texts_for(const std::vector<std::string_view>& messages, std::size_t replies,
                                     std::size_t tokens_max) const;

private:
  bool is_called_for(const lore_entry& entry, const std::vector<std::string_view>& texts) const;

  std::vector<lore_entry> entries_;
  std::map<std::string, std::shared_ptr<const re2::RE2>> expressions_;
};

}  // namespace understudy::datasets
