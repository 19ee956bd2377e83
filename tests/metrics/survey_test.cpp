#include "metrics/survey.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "core/seeded_rng.hpp"

namespace understudy::metrics {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST(weighted_mean, has_students_interval_for_the_effective_count) {
  weighted_mean equal;
  running_mean plain;
  for (const double value : {1, 2, 2, 4, 7, 3, 5, 1, 2, 6, -9, 3}) {
    equal.add(1e9 + value, 3);
    plain.add(1e9 + value);
  }
  EXPECT_NEAR(equal.estimate().ci95.value().first, plain.estimate().ci95.value().first, 1e-5);

  weighted_mean unequal;
  unequal.add(1, 1);
  unequal.add(5, 3);
  EXPECT_EQ(unequal.estimate().mean, 4);
  EXPECT_EQ(unequal.effective_count(), 1.6);
  EXPECT_FALSE(unequal.estimate().ci95) << "the effective count is below two";
  unequal.add(1, 1);
  unequal.add(5, 3);
  // The effective count is 3.2, the weighted variance 3, and the squared standard error 3 / 2.2.
  EXPECT_NEAR(unequal.estimate().ci95.value().second, 4 + 3.9489 * std::sqrt(3 / 2.2), 1e-2);
}

TEST(weighted_mean, a_few_equal_differences_are_not_significant) {
  weighted_mean three;
  for (int i = 0; i < 3; ++i) {
    three.add(2, 1);
  }
  EXPECT_EQ(three.p_value(), 0.25);
}

TEST(agreement, goes_by_shares_and_by_ranks) {
  EXPECT_DOUBLE_EQ(ks_similarity({{1, 1}, {3, 1}}, {{2, 7}}), 0.5);
  EXPECT_DOUBLE_EQ(overlap({{1, 1}, {3, 1}}, {{2, 7}}), 0);
  EXPECT_DOUBLE_EQ(rank_correlation(std::array{1.0, 2.0, 2.0, 9.0}, std::array{1.0, 3.0, 2.0, 4.0}).value(),
                   3 / std::sqrt(10.0));
  EXPECT_FALSE(rank_correlation(std::array{1.0, 1.0}, std::array{1.0, 2.0}));
}

TEST(similarity_rating, subtracts_the_least_cosine_and_averages_the_sets) {
  const auto near = [](const std::vector<double>& probabilities) {
    return Pointwise(DoubleNear(1e-12), probabilities);
  };
  EXPECT_THAT(rate_by_similarity({{0.1, 0.2, 0.4}}, 1), near({0, 0.25, 0.75}));
  EXPECT_THAT(rate_by_similarity({{0.1, 0.2, 0.4}}, 0.5), near({0, 0.1, 0.9}));
  EXPECT_THAT(rate_by_similarity({{0.1, 0.2, 0.4}}, 0), near({0, 0, 1}));
  EXPECT_THAT(rate_by_similarity({{0.3, 0.3}, {-0.2, 0.9}}, 1), near({0.25, 0.75}));
}

TEST(weighted_mean, keeps_its_level_when_a_few_weights_are_heavy) {
  constexpr int trials = 4000;
  seeded_rng rng{1, {}};
  const auto normal = [&] {
    return std::sqrt(-2 * std::log(1 - rng.uniform())) * std::cos(2 * std::numbers::pi * rng.uniform());
  };
  for (const auto heavy : {4, 8}) {
    int false_positives = 0;
    for (int trial = 0; trial < trials; ++trial) {
      weighted_mean noise;
      for (int person = 0; person < 100; ++person) {
        noise.add(normal(), person < heavy ? 60 : 1);
      }
      false_positives += noise.p_value() < 0.05 ? 1 : 0;
    }
    EXPECT_LT(false_positives, 0.06 * trials) << heavy;
  }
}

}  // namespace
}  // namespace understudy::metrics
