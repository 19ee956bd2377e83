#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "metrics/statistics.hpp"

// Paired significance tests, with the same results as SciPy's. `differences` are one condition's finite
// scores minus the other's, in any order. With no evidence, such as no pairs, the p-value is 1, not NaN.
namespace understudy::metrics {

/// The alternative hypothesis. `greater` is that the first condition scores higher.
enum class alternative { greater, less, two_sided };

struct test_result {
  double statistic = 0;
  double p_value = 1;
};

/// `scipy.stats.wilcoxon` with its defaults. Zeros are dropped. The test is exact for up to 50 pairs, or up
/// to 13 if there are zeros or ties. The statistic is the sum of the positive ranks; in a two-sided test it
/// is the lesser of the positive and negative sums.
test_result wilcoxon_signed_rank(std::span<const double> differences,
                                 alternative side = alternative::greater);

/// A sign-flip test of the mean difference. It is exact if there are at most `resamples` sign patterns.
test_result paired_permutation(std::span<const double> differences, std::uint64_t seed,
                               alternative side = alternative::greater,
                               std::size_t resamples = default_resamples);

/// McNemar's exact test, from the counts of pairs in which only one condition succeeded. The statistic is
/// `only_first`.
test_result mcnemar(std::uint64_t only_first, std::uint64_t only_second,
                    alternative side = alternative::two_sided);

/// The smallest mean difference, in standard deviations of the differences, that a two-sided Wilcoxon test at
/// this `significance` finds with probability `power`, if the differences are normal. Absent if so few pairs
/// can never be significant.
std::optional<double> detectable_effect(std::size_t pairs, double significance, double power);

/// Holm's adjusted p-values, in the same order.
std::vector<double> holm_correction(std::span<const double> p_values);

}  // namespace understudy::metrics
