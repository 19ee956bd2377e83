#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "models/vocabulary.hpp"

// The three subword algorithms: BPE, WordPiece and SentencePiece. A bad file throws `input_error`.
namespace understudy::encoders {

/// Appends the ids of valid UTF-8 text, and may stop early once there are `ids_max`. Thread-safe.
using subword_splitter =
    std::function<void(std::string_view text, std::size_t ids_max, std::vector<std::uint32_t>& ids)>;

/// Byte-level BPE, as in GPT-2 and RoBERTa. `file` is for messages.
subword_splitter byte_pair_splitter(const models::vocabulary& vocabulary, const std::filesystem::path& file);

struct word_piece_rules {
  bool lower_case = true;
  bool strip_accents = true;
  bool isolate_ideographs = true;
  /// Transformers' Python tokeniser composes characters and drops unassigned ones. Its Rust one does neither.
  bool as_python = false;
  std::uint32_t unknown = 0;
};

/// WordPiece, as in BERT.
subword_splitter word_piece_splitter(models::token_ids ids, const word_piece_rules& rules);

struct sentence_pieces {
  subword_splitter split;
  /// The ids of the special tokens only. They include the model's highest id.
  models::token_ids ids;
};

/// A SentencePiece unigram model, with its ids as XLM-R numbers them. Transformers' Python tokeniser
/// normalises as SentencePiece does. Its Rust one does not compose long clusters, such as half-width kana
/// with their marks.
sentence_pieces read_sentence_pieces(const std::filesystem::path& file, bool as_python);

}  // namespace understudy::encoders
