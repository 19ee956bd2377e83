#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "models/encoders/dispatch.hpp"

// Plain loops without branches or calls, which the compiler turns into vector instructions.
namespace understudy::encoders {
namespace {

using column_values = std::array<float, column_group>;

/// exp(x) for x ≤ 0, accurate to about one ulp. It is clamped so that later products are never subnormal.
[[gnu::always_inline]] inline float exp_of_negative(float x) {
  constexpr float least = -60;
  constexpr float rounder = 0x1.8p23f;  // Adding it leaves the nearest integer in the lowest bits.
  // NOLINTNEXTLINE(modernize-use-std-numbers): so few bits that its multiples are exact.
  constexpr float ln2_head = 0x1.62e4p-1f;
  constexpr auto ln2_tail = static_cast<float>(std::numbers::ln2 - ln2_head);
  x = x < least ? least : x;
  const float shifted = x * std::numbers::log2e_v<float> + rounder;
  const float exponent = shifted - rounder;
  const float r = (x - exponent * ln2_head) - exponent * ln2_tail;
  const float high = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
  const float series = 1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * high)));
  return series * std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
}

/// The normal distribution's tail is from Abramowitz and Stegun's formula 7.1.26, good to 1e-7.
[[gnu::always_inline]] inline float gelu(float x) {
  const float z = std::abs(x) * (std::numbers::sqrt2_v<float> / 2);
  const float t = 1 / (1 + 0.3275911f * z);
  const float series =
      t * (0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f))));
  const float tail = 0.5f * series * exp_of_negative(-z * z);
  return x * (x < 0 ? tail : 1 - tail);
}

struct gelu_kernel {
  template <std::size_t>
  [[gnu::always_inline]] static void run(const block& values) {
    const auto columns = whole_groups(values.columns);
    for (std::size_t row = 0; row < values.rows; ++row) {
      auto* x = values.row(row);
      for (std::size_t i = 0; i < columns; ++i) {
        x[i] = gelu(x[i]);
      }
    }
  }
};

template <class Step>
[[gnu::always_inline]] inline void for_each_value(const block& group, Step step) {
  for (std::size_t row = 0; row < group.rows; ++row) {
    column_values x;
    std::memcpy(x.data(), group.row(row), sizeof x);
#pragma clang loop vectorize(enable) unroll(disable)
    for (std::size_t i = 0; i < column_group; ++i) {
      step(x[i], row, i);
    }
    std::memcpy(group.row(row), x.data(), sizeof x);
  }
}

struct softmax_kernel {
  template <std::size_t>
  [[gnu::always_inline]] static void run(const block& group, float scale) {
    column_values greatest;
    greatest.fill(std::numeric_limits<float>::lowest());
    column_values total{};
    for_each_value(group, [&](float& x, std::size_t, std::size_t i) {
      greatest[i] = x > greatest[i] ? x : greatest[i];
    });
    for_each_value(group, [&](float& x, std::size_t, std::size_t i) {
      x = exp_of_negative((x - greatest[i]) * scale);
      total[i] += x;
    });
    for_each_value(group, [&](float& x, std::size_t, std::size_t i) { x /= total[i]; });
  }
};

struct layer_norm_kernel {
  template <std::size_t>
  [[gnu::always_inline]] static void run(const block& group, matrix_view gain, matrix_view bias,
                                         float epsilon) {
    const auto share = 1 / static_cast<float>(group.rows);
    column_values total{};
    column_values squares{};
    for_each_value(group, [&](float& x, std::size_t, std::size_t i) { total[i] += x; });
    for_each_value(group, [&](float& x, std::size_t, std::size_t i) {
      x -= total[i] * share;
      squares[i] += x * x;
    });
    column_values scale;
    for (std::size_t i = 0; i < column_group; ++i) {
      scale[i] = 1 / std::sqrt(squares[i] * share + epsilon);
    }
    for_each_value(group, [&](float& x, std::size_t row, std::size_t i) {
      x = x * scale[i] * gain.at(0, row) + bias.at(0, row);
    });
  }
};

template <class Kernel, class... Arguments>
void run_on_each_group(const block& values, const Arguments&... arguments) {
  for (std::size_t column = 0; column < values.columns; column += column_group) {
    run_kernel<Kernel>(instruction_sets().back(), values.slice_columns(column, column_group), arguments...);
  }
}

}  // namespace

void apply_gelu(const block& values) {
  run_kernel<gelu_kernel>(instruction_sets().back(), values);
}

void apply_softmax(const block& values, float scale) {
  run_on_each_group<softmax_kernel>(values, scale);
}

void apply_layer_norm(const block& values, const matrix_view& gain, const matrix_view& bias, float epsilon) {
  run_on_each_group<layer_norm_kernel>(values, gain, bias, epsilon);
}

}  // namespace understudy::encoders
