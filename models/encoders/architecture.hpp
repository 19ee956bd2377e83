#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace understudy::encoders {

/// XLM-R differs from RoBERTa only in its tokeniser.
enum class family { bert, roberta, distilbert };

/// The family and sizes of an encoder, from its config.json.
struct architecture {
  family kind = family::bert;
  /// The number of layers that are run, which may be fewer than the model has.
  std::size_t layers = 0;
  std::size_t width = 0;
  std::size_t inner_width = 0;
  std::size_t heads = 0;
  std::size_t vocabulary_size = 0;
  std::size_t positions = 0;
  std::size_t token_types = 0;
  /// RoBERTa's padding token id. It is also that token's position, and other positions start after it.
  std::optional<std::uint32_t> padding;
  float epsilon = 0;

  std::size_t first_position() const { return padding ? *padding + 1 : 0; }
  std::size_t tokens_max() const { return positions - first_position(); }
};

/// Reads the folder's config.json, keeping the first `layer` layers. An unsupported model throws
/// `input_error`.
architecture read_architecture(const std::filesystem::path& folder, std::optional<std::size_t> layer);

}  // namespace understudy::encoders
