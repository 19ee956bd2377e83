#include "metrics/significance.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

// Expected values are from SciPy 1.17.
namespace understudy::metrics {
namespace {

/// Scattered over 0 to 100, without repeats in the first 101, plus `shift`.
std::vector<double> scattered(std::size_t count, double shift) {
  std::vector<double> values(count);
  std::ranges::generate(values, [&, i = 0]() mutable { return i++ * 37 % 101 + shift; });
  return values;
}

std::vector<double> with_ties_and_zeros(std::size_t count) {
  std::vector<double> values(count);
  std::ranges::generate(values, [i = 0]() mutable { return i++ * 5 % 7 - 2; });
  return values;
}

auto gives(double statistic, double p_value) {
  return ::testing::FieldsAre(::testing::DoubleNear(statistic, 1e-14), ::testing::DoubleNear(p_value, 1e-14));
}

TEST(wilcoxon, chooses_its_method_as_scipy_does) {
  EXPECT_THAT(wilcoxon_signed_rank(scattered(50, -34.75)), gives(954, 0.0009212667212050718));
  EXPECT_THAT(wilcoxon_signed_rank(scattered(51, -34.75)), gives(985, 0.001271168809988063));
  EXPECT_THAT(wilcoxon_signed_rank(with_ties_and_zeros(13)), gives(60, 0.05224609375));
  EXPECT_THAT(wilcoxon_signed_rank(with_ties_and_zeros(14)), gives(60, 0.04830710422392609));
  EXPECT_THAT(wilcoxon_signed_rank(with_ties_and_zeros(13), alternative::less), gives(60, 0.95849609375));
  EXPECT_THAT(wilcoxon_signed_rank(with_ties_and_zeros(14), alternative::two_sided),
              gives(18, 0.09661420844785218));
}

TEST(permutation, is_exact_for_few_pairs_and_seeded_for_many) {
  const std::vector few{0.1, 0.2, -0.3, 0.4, 0.0, 0.25, -0.05, 0.3, 0.15};
  EXPECT_THAT(paired_permutation(few, 1), gives(1.05 / 9, 0.078125));
  EXPECT_EQ(paired_permutation(few, 1, alternative::less).p_value, 0.94140625);
  EXPECT_EQ(paired_permutation(few, 1, alternative::two_sided).p_value, 0.15625);

  auto many = scattered(50, -41.75);
  const auto p_value = paired_permutation(many, 1).p_value;
  EXPECT_NEAR(p_value, 0.0282, 0.005);
  std::ranges::reverse(many);
  EXPECT_EQ(paired_permutation(many, 1).p_value, p_value);
  EXPECT_NE(paired_permutation(many, 2).p_value, p_value);
  EXPECT_EQ(paired_permutation(scattered(50, 1), 1).p_value, 1e-4);
}

TEST(mcnemar, is_the_exact_binomial_test) {
  EXPECT_THAT(mcnemar(15, 6), gives(15, 0.0783538818359375));
  EXPECT_THAT(mcnemar(15, 6, alternative::greater), gives(15, 0.03917694091796875));
  EXPECT_THAT(mcnemar(15, 6, alternative::less), gives(15, 0.9866981506347656));
}

TEST(significance, no_evidence_gives_one) {
  for (const auto& differences : {std::vector<double>{}, std::vector<double>(60)}) {
    EXPECT_THAT(wilcoxon_signed_rank(differences), gives(0, 1));
    EXPECT_THAT(paired_permutation(differences, 1), gives(0, 1));
  }
  EXPECT_THAT(mcnemar(0, 0), gives(0, 1));
}

TEST(holm, keeps_the_order_and_never_passes_one) {
  EXPECT_THAT(holm_correction(std::vector{0.04, 0.01, 0.6, 0.035, 0.7}),
              ::testing::Pointwise(::testing::DoubleEq(), std::vector{0.14, 0.05, 1.0, 0.14, 1.0}));
}

TEST(kl_divergence, takes_counts) {
  EXPECT_DOUBLE_EQ(kl_divergence(std::vector{5.0, 0.0, 15.0}, std::vector{2.0, 3.0, 4.0}),
                   0.42188186673750677);
  EXPECT_TRUE(std::isinf(kl_divergence(std::vector{1.0, 1.0}, std::vector{1.0, 0.0})));
  EXPECT_TRUE(std::isnan(kl_divergence(std::vector{0.0}, std::vector{1.0})));
}

TEST(bootstrap, depends_on_the_seed_and_not_on_the_order) {
  auto values = scattered(50, -41.75);
  const auto interval = bootstrap_mean(values, 1).ci95.value();
  EXPECT_NEAR(interval.first, 0.09, 0.35);
  EXPECT_NEAR(interval.second, 16.47, 0.35);
  std::ranges::reverse(values);
  EXPECT_EQ(bootstrap_mean(values, 1).ci95, interval);
  EXPECT_NE(bootstrap_mean(values, 2).ci95, interval);
  EXPECT_FALSE(bootstrap_mean(std::vector{0.5}, 1).ci95);
}

TEST(bootstrap, keeps_the_shape_of_many_values) {
  std::vector<double> rare(20'000);
  EXPECT_EQ(bootstrap_mean(rare, 1).ci95, std::pair(0.0, 0.0));
  std::fill_n(rare.begin(), 3, 1);
  EXPECT_EQ(bootstrap_mean(rare, 1).ci95, std::pair(0.0, 7.0 / 20'000));  // The binomial's quantiles.

  const auto even = scattered(20'200, 0);
  const auto [low, high] = bootstrap_mean(even, 1, 2000).ci95.value();
  const auto margin = 1.96 * std::sqrt(850.0 / 20'200);
  EXPECT_NEAR(low, 50 - margin, margin / 10);
  EXPECT_NEAR(high, 50 + margin, margin / 10);
}

TEST(detectable_effect, is_found_as_often_as_promised) {
  constexpr int trials = 2000;
  std::mt19937_64 random{1};
  for (const auto& [pairs, significance] : {std::pair{20U, 0.05}, {60U, 0.0025}, {200U, 0.05}}) {
    std::normal_distribution<double> gain{detectable_effect(pairs, significance, 0.8).value()};
    int found = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> differences(pairs);
      std::ranges::generate(differences, [&] { return gain(random); });
      found += wilcoxon_signed_rank(differences, alternative::two_sided).p_value < significance ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(found) / trials, 0.8, 0.03) << pairs;
  }
  EXPECT_FALSE(detectable_effect(5, 0.05, 0.8));
  EXPECT_TRUE(detectable_effect(6, 0.05, 0.8));
}

}  // namespace
}  // namespace understudy::metrics
