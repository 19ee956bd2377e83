#include <algorithm>
#include <array>

#include "models/encoders/dispatch.hpp"

// A BLAS would repack the weights on every call, and its summation order would depend on the batch size. Here
// the weights are read in place, and the tokens are packed instead, a panel at a time.
namespace understudy::encoders {
namespace {

/// Sized so that a panel stays in the L2 cache while the weights stream through.
constexpr std::size_t panel_columns = 64;
constexpr std::size_t panel_rows = 512;
/// Rows of weights are often a multiple of 4 KiB apart, so more would overflow one set of the L1 cache.
constexpr std::size_t tile_rows = 6;

template <std::size_t Lanes, std::size_t Rows, std::size_t Vectors>
[[gnu::always_inline]] inline void multiply_tile(const matrix_view& left, std::size_t first_row,
                                                 const float* panel, const block& result,
                                                 const addends& start) {
  std::array<std::array<floats<Lanes>, Vectors>, Rows> sums{};
  const auto* numbers = left.address(first_row, 0);
  const auto row_bytes = left.row_step * sizeof(float);
  for (std::size_t step = 0; step < left.columns; ++step) {
    std::array<floats<Lanes>, Vectors> tokens;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      std::memcpy(&tokens[v], panel + step * panel_columns + v * Lanes, sizeof tokens[v]);
    }
#pragma GCC unroll 6
    for (std::size_t r = 0; r < Rows; ++r) {
      float weight = 0;
      std::memcpy(&weight, numbers + r * row_bytes, sizeof weight);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[r][v] += weight * tokens[v];
      }
    }
    // The next tile's rows are too short for the hardware prefetcher.
    __builtin_prefetch(numbers + (Rows + step % 8) * row_bytes, 0, 2);
    numbers += left.column_step * sizeof(float);
  }
#pragma GCC unroll 6
  for (std::size_t r = 0; r < Rows; ++r) {
    const auto bias = start.bias.data ? start.bias.at(0, first_row + r) : 0.0f;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      auto* output = result.row(first_row + r) + v * Lanes;
      floats<Lanes> sum{};
      if (start.residual) {
        std::memcpy(&sum, output, sizeof sum);
      }
      sum += sums[r][v] + bias;
      std::memcpy(output, &sum, sizeof sum);
    }
  }
}

template <std::size_t Lanes, std::size_t Rows>
[[gnu::always_inline]] inline void multiply_rows(const matrix_view& left, std::size_t first_row,
                                                 const float* panel, const block& result,
                                                 const addends& start) {
  // AVX-512 has 32 registers, and the others 16.
  constexpr std::size_t vectors = Lanes == 16 ? 4 : 2;
  const auto columns = whole_groups(result.columns);
  for (std::size_t column = 0; column < columns; column += vectors * Lanes) {
    const auto part = result.slice_columns(column, 0);
    const auto left_over = (columns - column) / Lanes;
    if (left_over >= vectors) {
      multiply_tile<Lanes, Rows, vectors>(left, first_row, panel + column, part, start);
    } else if constexpr (Lanes == 16) {
      if (left_over == 3) {
        multiply_tile<Lanes, Rows, 3>(left, first_row, panel + column, part, start);
      } else if (left_over == 2) {
        multiply_tile<Lanes, Rows, 2>(left, first_row, panel + column, part, start);
      } else {
        multiply_tile<Lanes, Rows, 1>(left, first_row, panel + column, part, start);
      }
    }
  }
}

struct panel_product {
  template <std::size_t Lanes>
  [[gnu::always_inline]] static void run(const matrix_view& left, const block& right, const block& panel,
                                         const block& result, const addends& start) {
    for (std::size_t row = 0; row < right.rows; ++row) {
      for (std::size_t column = 0; column < right.columns; column += column_group) {
        std::memcpy(panel.data + row * panel_columns + column, right.row(row) + column,
                    column_group * sizeof(float));
      }
    }
    std::size_t row = 0;
    for (; row + tile_rows <= left.rows; row += tile_rows) {
      multiply_rows<Lanes, tile_rows>(left, row, panel.data, result, start);
    }
    for (; row < left.rows; ++row) {
      multiply_rows<Lanes, 1>(left, row, panel.data, result, start);
    }
  }
};

}  // namespace

const std::vector<instruction_set>& instruction_sets() {
  static const auto sets = [] {
    std::vector supported{instruction_set::baseline};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      supported.push_back(instruction_set::avx2);
      if (__builtin_cpu_supports("avx512f")) {
        supported.push_back(instruction_set::avx512);
      }
    }
#endif
    return supported;
  }();
  return sets;
}

void multiply(const matrix_view& left, const block& right, const block& result, const addends& start,
              instruction_set instructions) {
  thread_local const matrix panel{1, panel_rows * panel_columns};
  for (std::size_t done = 0; done < right.rows; done += panel_rows) {
    const auto depth = std::min(panel_rows, right.rows - done);
    const matrix_view weights{left.address(0, done), left.rows, depth, left.row_step, left.column_step};
    for (std::size_t column = 0; column < right.columns; column += panel_columns) {
      const auto count = std::min(panel_columns, right.columns - column);
      run_kernel<panel_product>(
          instructions, weights, right.slice_rows(done, depth).slice_columns(column, count), panel.all(),
          result.slice_columns(column, count), done == 0 ? start : addends{.residual = true});
    }
  }
}

}  // namespace understudy::encoders
