#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

namespace understudy::models {

/// A tensor of f32, f16 or bf16 in an open file of weights.
struct stored_tensor {
  enum class number_type { f32, f16, bf16 };

  std::shared_ptr<std::FILE> file;
  number_type type = number_type::f32;
  std::vector<std::uint64_t> shape;
  std::uint64_t offset = 0;
  /// Whether the stored shape and values are the transpose of the model's matrix. Never true in safetensors.
  bool transposed = false;

  static std::uint64_t number_bytes(number_type of) { return of == number_type::f32 ? 4 : 2; }

  /// The values along the last dimension.
  std::vector<float> read_row(std::uint64_t row) const;
  /// Maps the tensor's bytes, which may be unaligned, or returns null. If the file is truncated later,
  /// reading them raises SIGBUS.
  std::shared_ptr<const void> map() const;
};

/// Older encoders store the positions 0, 1, 2... as a tensor. It is not a weight, so the readers skip it.
inline bool is_position_ids(std::string_view tensor) {
  return tensor.ends_with("position_ids");
}

}  // namespace understudy::models
