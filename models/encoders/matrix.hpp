#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

namespace understudy::encoders {

/// The kernels work on this many columns at once.
inline constexpr std::size_t column_group = 16;

constexpr std::size_t whole_groups(std::size_t columns) {
  return (columns + column_group - 1) / column_group * column_group;
}

/// A read-only strided view of floats. They need not be aligned, and in many model files they are not.
struct matrix_view {
  const void* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = columns;
  std::size_t column_step = 1;

  [[gnu::always_inline]] const char* address(std::size_t row, std::size_t column) const {
    return static_cast<const char*>(data) + (row * row_step + column * column_step) * sizeof(float);
  }
  [[gnu::always_inline]] float at(std::size_t row, std::size_t column) const {
    float value = 0;
    std::memcpy(&value, address(row, column), sizeof value);
    return value;
  }
  matrix_view transposed() const { return {data, columns, rows, column_step, row_step}; }
};

/// A writable view of part of a `matrix`. Kernels read and write each row up to `whole_groups(columns)`.
struct block {
  float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = 0;

  [[gnu::always_inline]] float* row(std::size_t index) const { return data + index * row_step; }
  block slice_rows(std::size_t first, std::size_t count) const {
    return {row(first), count, columns, row_step};
  }
  block slice_columns(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, row_step};
  }
  matrix_view view() const { return {data, rows, columns, row_step}; }
};

/// An owning, aligned matrix, initially zero. In the network a row is a feature and a column is a token.
class matrix {
public:
  matrix(std::size_t rows, std::size_t columns);

  const block& all() const { return all_; }
  std::size_t bytes() const { return all_.rows * all_.row_step * sizeof(float); }

private:
  std::unique_ptr<float, void (*)(void*)> storage_;
  block all_;
};

}  // namespace understudy::encoders
