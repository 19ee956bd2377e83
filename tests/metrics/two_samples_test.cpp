#include "metrics/two_samples.hpp"

#include <gtest/gtest.h>

#include "core/seeded_rng.hpp"

namespace understudy::metrics {
namespace {

TEST(two_samples, the_same_people_with_equal_weights_get_the_paired_t_test) {
  seeded_rng rng{1, {"paired"}};
  weighted_mean first;
  weighted_mean second;
  weighted_mean differences;
  sample_overlap overlap;
  for (int person = 0; person < 40; ++person) {
    const auto one = 5 * rng.uniform();
    const auto other = one + rng.uniform() - 0.4;
    first.add(one, 1);
    second.add(other, 1);
    differences.add(one - other, 1);
    overlap.add(one, 1, other, 1);
  }
  const auto test = compare_means(first, second, overlap, false);
  EXPECT_EQ(test.difference.n, 40);
  EXPECT_NEAR(test.p_value, differences.p_value(), 1e-9);
  EXPECT_NEAR(test.difference.ci95.value().first, differences.estimate().ci95.value().first, 1e-9);
}

TEST(two_samples, equal_populations_differ_one_time_in_twenty_at_any_overlap) {
  constexpr int trials = 1500;
  for (const double shared : {0.0, 0.5, 1.0}) {
    seeded_rng rng{1, {"level"}};
    int rejections = 0;
    for (int trial = 0; trial < trials; ++trial) {
      weighted_mean first;
      weighted_mean second;
      sample_overlap overlap;
      for (int person = 0; person < 100; ++person) {
        const auto weight = 0.3 + 2 * rng.uniform();
        const auto taste = 2 * rng.uniform();
        const auto one = taste + rng.uniform();
        const auto other = taste + rng.uniform();
        const bool is_in_both = rng.uniform() < shared;
        if (is_in_both || person % 2 == 0) {
          first.add(one, weight);
        }
        if (is_in_both || person % 2 == 1) {
          second.add(other, weight);
        }
        if (is_in_both) {
          overlap.add(one, weight, other, weight);
        }
      }
      rejections += compare_means(first, second, overlap, false).p_value < 0.05 ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(rejections) / trials, 0.05, 0.018) << shared;
  }
}

}  // namespace
}  // namespace understudy::metrics
