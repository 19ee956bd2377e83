#pragma once

#include <vector>

#include "models/encoders/matrix.hpp"

// Matrix kernels for the encoders. Each output column depends only on the same input column, through a fixed
// sequence of operations. So a token's result depends neither on its batch nor on the CPU's vector width.
namespace understudy::encoders {

enum class instruction_set { baseline, avx2, avx512 };

const std::vector<instruction_set>& instruction_sets();

struct addends {
  /// If set, one row that has a number for each row of the result.
  matrix_view bias{};
  bool residual = false;
};

/// `result = left × right`, plus the addends.
void multiply(const matrix_view& left, const block& right, const block& result, const addends& start = {},
              instruction_set instructions = instruction_sets().back());

/// GELU in place, in its exact form with erf.
void apply_gelu(const block& values);

void apply_softmax(const block& values, float scale);

/// Normalises each column in place. `gain` and `bias` are single rows.
void apply_layer_norm(const block& values, const matrix_view& gain, const matrix_view& bias, float epsilon);

}  // namespace understudy::encoders
