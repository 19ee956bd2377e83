#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/expected.hpp"

// Readers for Transformers' tokeniser files. An error says what is wrong with the file, in a clause.
namespace understudy::models {

using token_ids = std::unordered_map<std::string, std::uint64_t>;

/// A token that is looked for in the text before that is cut into words.
struct literal_token {
  std::string text;
  std::uint64_t id = 0;
  bool special = false;
  /// Whether it swallows the white space beside it.
  bool strips_before = false;
  bool strips_after = false;
  /// Whether it is looked for only after normalisation, and only between words.
  bool normalized = false;
  bool whole_word = false;
};

struct vocabulary {
  /// "BPE", "WordPiece" or "Unigram". The last has no `ids`.
  std::string kind;
  /// Its type, or "" if there is none.
  std::string normalizer;
  bool lower_case = false;
  /// The steps of cutting text into words, in short, such as "gpt-2 bytes".
  std::vector<std::string> splitting;
  token_ids ids;
  std::vector<literal_token> literals;
  /// Two tokens with a space between, the first to be merged first.
  std::vector<std::string> merges;
};

expected<vocabulary, std::string> read_tokenizer_json(const std::filesystem::path& file);

/// A vocab.json or an added_tokens.json.
expected<token_ids, std::string> read_token_ids(const std::filesystem::path& file);

/// Those that a tokenizer_config.json lists.
expected<std::vector<literal_token>, std::string> read_configured_literals(const std::filesystem::path& file);

}  // namespace understudy::models
