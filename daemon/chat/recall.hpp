#pragma once

#include <set>
#include <span>

#include "core/chat.hpp"
#include "core/json.hpp"

namespace understudy::daemon {

/// Something that a character remembers of its user. See docs/store.md.
struct fact {
  std::string text;
  /// Other words that should bring it to mind. They are in no prompt.
  std::string keywords;
  /// It is a sentence of the user's, and no model has judged it worth keeping.
  bool is_quote = false;
  /// The conversation, and the place in it of the user's message that the fact comes from.
  int conversation = 0;
  std::size_t message = 0;
  /// The places of the messages that were read together with that one. The end is not among them.
  std::size_t read_from = 0;
  std::size_t read_to = 0;
  /// Later facts have higher numbers.
  int number = 0;
};

UNDERSTUDY_JSON_MEMBERS(fact, text, keywords, is_quote, conversation, message, read_from, read_to, number)

/// The limit on the facts in one prompt.
inline constexpr std::size_t recalled_tokens_max = 400;

using term_set = std::set<std::string>;

/// The words that tell texts apart: in lower case, without common English endings or function words.
term_set terms_in(std::string_view text);

/// Removes each fact whose text a later one repeats.
void keep_distinct(std::vector<fact>& facts);

/// The texts of the facts that best match the conversation's last messages by BM25, and then of the latest
/// others, up to `recalled_tokens_max`. They keep their order, so a correction follows what it corrects.
std::vector<std::string> recall(std::vector<fact> facts, std::span<const message> conversation);

}  // namespace understudy::daemon
