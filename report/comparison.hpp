#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "report/estimates.hpp"

namespace understudy::report {

/// A p-value as the test gave it, and after Holm's correction.
struct p_value {
  double raw = 1;
  double holm = 1;
};

/// The p-values of one test in a family.
struct p_values {
  /// For the test's main alternative.
  p_value one_sided;
  p_value two_sided;
  /// For the opposite alternative, if the test has one.
  std::optional<p_value> lower;
  /// By the corrected two-sided value.
  bool significant = false;
};

void to_json(json& out, const p_values& p);

/// Sets the `holm` and `significant` members of every test in the family.
void apply_holm_correction(const std::vector<p_values*>& family, double significance);

/// The same, for tests that have their `p_values` in a member `p`.
template <class Test>
void correct_family(std::vector<Test>& tests, double significance) {
  std::vector<p_values*> family(tests.size());
  std::ranges::transform(tests, family.begin(), [](Test& test) { return &test.p; });
  apply_holm_correction(family, significance);
}

enum class test_outcome { lower, not_significant, higher };

/// A paired test of one condition against another, on one metric.
struct paired_test {
  std::string metric;
  /// The fields of the two conditions.
  json condition;
  json against;
  /// The swept setting that they differ in. Without one, `against` is the control.
  std::optional<std::string> swept;
  /// "t", "mcnemar" or "wilcoxon".
  std::string kind;
  /// Both means are over the pairs only.
  std::optional<double> mean;
  std::optional<double> against_mean;
  estimate difference;
  double statistic = 0;
  p_values p;
  std::optional<double> p_permutation;

  /// Where `condition` stands, after the correction.
  test_outcome outcome() const;
};

void to_json(json& out, const paired_test& test);

/// Fills in a test's figures, from the items that both conditions have. It uses a t-test for weighted scores,
/// McNemar's test for scores of 0 or 1, and otherwise Wilcoxon's.
paired_test compare(std::vector<person_score> condition, std::vector<person_score> control, bool is_binary,
                    const inference_settings& inference);

/// If the test is not significant although the interval of its difference excludes 0: a space and a sentence
/// that says why. Otherwise "".
std::string why_interval_differs(const p_values& p, const intervals& difference, double significance);

}  // namespace understudy::report
