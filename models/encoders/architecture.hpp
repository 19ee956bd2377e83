#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace understudy::encoders {

/// XLM-R differs from RoBERTa only in its tokeniser.
enum class family { bert, roberta, distilbert };

struct architecture {
  family kind = family::bert;
  /// As many as are used.
  std::size_t layers = 0;
  std::size_t width = 0;
  std::size_t inner_width = 0;
  std::size_t heads = 0;
  std::size_t vocabulary_size = 0;
  std::size_t positions = 0;
  std::size_t token_types = 0;
  /// RoBERTa gives this token that position, and counts the others' from the next.
  std::optional<std::uint32_t> padding;
  float epsilon = 0;

  std::size_t first_position() const { return padding ? *padding + 1 : 0; }
  std::size_t tokens_max() const { return positions - first_position(); }
};

/// From the folder's config.json, cut after `layer` layers. Throws `input_error` for a model that we do not
/// run.
architecture read_architecture(const std::filesystem::path& folder, std::optional<std::size_t> layer);

}  // namespace understudy::encoders
