#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// llama.cpp's file format, version 3: metadata, a table of tensors, and then their data.
namespace understudy::models {

/// What the daemon needs to know from a GGUF's metadata.
struct gguf_facts {
  std::string architecture;
  /// The context length that the model was trained for, or 0 if the file does not say.
  std::uint64_t context_tokens = 0;
  std::string chat_template;
};

/// Reads only the metadata. Throws `input_error` if the file is not a GGUF, or is damaged there.
gguf_facts read_gguf_facts(const std::filesystem::path& file);

using gguf_value = std::variant<std::uint32_t, float, bool, std::string, std::vector<std::int32_t>,
                                std::vector<std::string>>;
using gguf_metadata = std::vector<std::pair<std::string, gguf_value>>;

/// A tensor is stored as Q8_0 if it is a matrix whose rows are whole blocks, and else as f32.
struct gguf_tensor {
  std::string name;
  /// `{rows, columns}` or `{columns}`.
  std::vector<std::uint64_t> shape;

  std::uint64_t rows() const { return shape.size() == 2 ? shape.front() : 1; }
  bool quantised() const;
  /// Without padding.
  std::uint64_t bytes() const;
};

std::string encode_gguf_head(const gguf_metadata& metadata, std::span<const gguf_tensor> tensors);

std::string encode_gguf_row(const gguf_tensor& tensor, std::span<const float> values);

std::string gguf_padding(std::uint64_t bytes);

}  // namespace understudy::models
