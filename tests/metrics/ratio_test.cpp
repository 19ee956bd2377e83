#include "metrics/ratio.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/seeded_rng.hpp"

namespace understudy::metrics {
namespace {

TEST(ratio_estimator, holds_the_total_of_skewed_amounts_more_than_nine_times_in_ten) {
  constexpr int trials = 1000;
  int held = 0;
  for (int trial = 0; trial < trials; ++trial) {
    seeded_rng rng{static_cast<std::uint64_t>(trial), {"ratio"}};
    ratio_estimator sample;
    ratio_estimator others;
    for (int member = 0; member < 330; ++member) {
      const auto size = 1 + 3 * rng.uniform();
      (member < 30 ? sample : others).add(size, 2 * size - std::log(1 - rng.uniform()) * 4);
    }
    held += std::abs(std::log(others.ratio() / sample.ratio())) < std::log(sample.margin(0.95, 300)) ? 1 : 0;
  }
  EXPECT_GT(held, 0.92 * trials);
  EXPECT_LT(held, 0.99 * trials);
}

TEST(ratio_estimator, keeps_a_small_margin_where_nothing_varies_and_a_large_one_for_one_member) {
  ratio_estimator sample;
  sample.add(2, 6);
  EXPECT_EQ(sample.margin(0.95), 4);
  for (int size = 1; size < 30; ++size) {
    sample.add(size, 3 * size);
  }
  EXPECT_DOUBLE_EQ(sample.ratio(), 3);
  EXPECT_NEAR(sample.margin(0.95), 1.07, 0.005);
}

}  // namespace
}  // namespace understudy::metrics
