#pragma once

#include <filesystem>
#include <string_view>

#include "models/encoders/network.hpp"
#include "models/encoders/tokenizer_files.hpp"

namespace understudy::encoders {

/// Transformers has two tokenisers for each model, which differ in a few details.
enum class tokenizer_style {
  /// The "fast" Rust tokeniser, which Transformers and sentence-transformers use by default.
  standard,
  /// The Python tokeniser, which bert-score uses. For RoBERTa, a space is put before the text.
  bert_score,
};

/// Turns text into an encoder's token ids, within the architecture's vocabulary and length. Thread-safe.
class tokenizer {
public:
  tokenizer(const std::filesystem::path& folder, const architecture& shape, tokenizer_style style);

  /// The lesser of the tokeniser's and the model's limits on length.
  std::size_t tokens_max() const { return tokens_max_; }
  bool is_boundary(std::uint32_t id) const { return id == parts_.opening || id == parts_.closing; }

  /// Encodes valid UTF-8, truncated to `tokens_max` tokens with the start and end tokens included. As in
  /// Transformers, a special token that is spelt out in the text counts as that token.
  token_list encode(std::string_view text, std::size_t tokens_max) const;

private:
  const models::literal_token* literal_at(std::string_view text) const;
  void encode_plain(std::string_view text, std::size_t ids_max, token_list& ids) const;

  /// Its literals are sorted longest first.
  tokenizer_parts parts_;
  std::size_t tokens_max_ = 0;
  bool spaces_text_ = false;
  bool spaces_each_part_ = false;
};

}  // namespace understudy::encoders
