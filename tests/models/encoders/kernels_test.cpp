#include "models/encoders/kernels.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "models/encoders/vector_cache.hpp"

namespace understudy::encoders {
namespace {

matrix random_matrix(std::size_t rows, std::size_t columns) {
  std::mt19937 random{static_cast<std::uint32_t>(rows + columns)};
  matrix result{rows, columns};
  for (std::size_t row = 0; row < rows; ++row) {
    std::generate_n(result.all().row(row), columns,
                    [&] { return std::uniform_real_distribution<float>{-1, 1}(random); });
  }
  return result;
}

double plain_product(const matrix_view& left, std::size_t row, const matrix_view& right, std::size_t column) {
  double sum = 0;
  for (std::size_t i = 0; i < left.columns; ++i) {
    sum += static_cast<double>(left.at(row, i)) * right.at(i, column);
  }
  return sum;
}

TEST(kernels, a_product_is_right_and_each_column_stands_alone_in_every_instruction_set) {
  constexpr std::size_t outputs = 13;
  constexpr std::size_t depth = 530;
  const auto weights = random_matrix(depth, outputs);
  const auto left = weights.all().view().transposed();
  const auto bias = random_matrix(1, outputs);
  const addends start{bias.all().view()};
  for (const auto instructions : instruction_sets()) {
    for (const std::size_t columns : {1, 17, 40, 70}) {
      const auto right = random_matrix(depth, columns);
      const auto whole = random_matrix(outputs, columns);
      multiply(left, right.all(), whole.all(), start, instructions);
      // All sets but the baseline fuse their multiplications, and so agree to the last bit.
      const auto other = instructions == instruction_set::baseline ? instructions : instruction_sets().back();
      const matrix alone{outputs, 1};
      for (std::size_t column = 0; column < columns; ++column) {
        multiply(left, right.all().slice_columns(column, 1), alone.all(), start, other);
        for (std::size_t row = 0; row < outputs; ++row) {
          const auto expected = plain_product(left, row, right.all().view(), column) + start.bias.at(0, row);
          ASSERT_NEAR(whole.all().row(row)[column], expected, 1e-4);
          ASSERT_EQ(whole.all().row(row)[column], *alone.all().row(row));
        }
      }
    }
  }
}

TEST(kernels, gelu_is_the_exact_form) {
  const matrix values{1, 2001};
  const auto input = [](int i) { return static_cast<float>(i - 1000) / 64; };
  for (int i = 0; i <= 2000; ++i) {
    values.all().data[i] = input(i);
  }
  apply_gelu(values.all());
  for (int i = 0; i <= 2000; ++i) {
    EXPECT_NEAR(values.all().data[i], input(i) * std::erfc(-input(i) / std::numbers::sqrt2) / 2, 1e-6);
  }
}

TEST(vector_cache, drops_what_was_unused_for_longest) {
  const auto vectors = std::make_shared<const matrix>(4, 4);
  vector_cache cache{2 * vectors->bytes()};
  cache.add({1}, vectors);
  cache.add({2}, vectors);
  cache.add({2}, vectors);
  EXPECT_TRUE(cache.find({1}));
  cache.add({3}, vectors);
  EXPECT_FALSE(cache.find({2}));
  EXPECT_TRUE(cache.find({1}));
  EXPECT_TRUE(cache.find({3}));
}

}  // namespace
}  // namespace understudy::encoders
