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
  /// Whether `shape` and the numbers are those of the model's matrix transposed. Never so in safetensors.
  bool transposed = false;

  static std::uint64_t number_bytes(number_type of) { return of == number_type::f32 ? 4 : 2; }

  /// The values along the last dimension.
  std::vector<float> read_row(std::uint64_t row) const;
  /// The bytes where they lie, perhaps unaligned, or null if the system cannot map them. Reading them stops
  /// the process if the file has been cut short meanwhile.
  std::shared_ptr<const void> map() const;
};

/// Older encoders store 0, 1, 2... among their weights. It is not one, and the readers leave it out.
inline bool is_position_count(std::string_view tensor) {
  return tensor.ends_with("position_ids");
}

}  // namespace understudy::models
