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

/// An added or special token, which is matched in the text before pre-tokenisation.
struct literal_token {
  std::string text;
  std::uint64_t id = 0;
  bool special = false;
  /// Whether the match also consumes the white space before it, and after it.
  bool strips_before = false;
  bool strips_after = false;
  /// Whether it is matched only after normalisation, and whether only as a whole word.
  bool normalized = false;
  bool whole_word = false;
};

/// The parts of a tokenizer.json that we use.
struct vocabulary {
  /// "BPE", "WordPiece" or "Unigram". The last has no `ids`.
  std::string kind;
  /// The normaliser's type, or "" if there is none.
  std::string normalizer;
  bool lower_case = false;
  /// Short names of the pre-tokeniser's steps, such as "gpt-2 bytes".
  std::vector<std::string> splitting;
  token_ids ids;
  std::vector<literal_token> literals;
  /// BPE merges in order of priority. Each is two tokens with a space between.
  std::vector<std::string> merges;
};

expected<vocabulary, std::string> read_tokenizer_json(const std::filesystem::path& file);

expected<token_ids, std::string> read_token_ids(const std::filesystem::path& file);

expected<std::vector<literal_token>, std::string> read_configured_literals(const std::filesystem::path& file);

}  // namespace understudy::models
