#pragma once

#include <vector>

#include "models/encoders/matrix.hpp"

// Each column of a result comes from the same column of the input alone, by a fixed sequence of operations.
// So a token's numbers do not depend on its neighbours in a batch, nor on the width of the CPU's vectors.
namespace understudy::encoders {

enum class instruction_set { baseline, avx2, avx512 };

/// Those that this CPU has, with the best last.
const std::vector<instruction_set>& instruction_sets();

/// What each sum of a product starts from.
struct addends {
  /// If set, one row that has a number for each row of the result.
  grid bias{};
  /// Whether what the result held before is added too.
  bool residual = false;
};

/// `result = left × right`, plus the addends.
void multiply(const grid& left, const block& right, const block& result, const addends& start = {},
              instruction_set instructions = instruction_sets().back());

/// The exact form, with erf.
void apply_gelu(const block& values);

/// Of each column times `scale`.
void apply_softmax(const block& values, float scale);

/// Of each column. `gain` and `bias` are single rows.
void apply_layer_norm(const block& values, const grid& gain, const grid& bias, float epsilon);

}  // namespace understudy::encoders
