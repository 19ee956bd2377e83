#pragma once

#include <filesystem>
#include <string_view>

#include "models/encoders/network.hpp"
#include "models/encoders/tokenizer_files.hpp"

namespace understudy::encoders {

/// Transformers has two tokenisers for each model, which differ in a few details.
enum class tokenizer_style {
  /// The one in Rust, which it and sentence-transformers use.
  standard,
  /// The one in Python, with a space put before the text for RoBERTa.
  bert_score,
};

/// Thread-safe. The ids and the length of what it gives are within the architecture's.
class tokenizer {
public:
  tokenizer(const std::filesystem::path& folder, const architecture& shape, tokenizer_style style);

  /// What the tokeniser's settings allow, if the model takes as many.
  std::size_t tokens_max() const { return tokens_max_; }
  /// Whether it is one of the two that open and close a text.
  bool is_boundary(std::uint32_t id) const { return id == parts_.opening || id == parts_.closing; }

  /// Cuts valid UTF-8 to `tokens_max` tokens, the two boundaries included. As in Transformers, a special
  /// token that is spelt out in the text counts as that token.
  token_list encode(std::string_view text, std::size_t tokens_max) const;

private:
  const models::literal_token* literal_at(std::string_view text) const;
  void encode_plain(std::string_view text, std::size_t ids_max, token_list& ids) const;

  /// With the longest literals first.
  tokenizer_parts parts_;
  std::size_t tokens_max_ = 0;
  bool spaces_text_ = false;
  bool spaces_each_part_ = false;
};

}  // namespace understudy::encoders
