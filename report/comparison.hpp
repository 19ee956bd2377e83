#pragma once

#include <cstdint>
#include <vector>

#include "core/json_fwd.hpp"
#include "report/estimates.hpp"

namespace understudy::report {

/// Tests, on the items that are in both, whether people score differently in the condition and in the
/// control: by McNemar's test for scores of 0 or 1, by a t-test if they are weighted, and else by Wilcoxon's.
json compare(std::vector<scored> condition, std::vector<scored> control, bool is_binary,
             const inference& rules);

/// Adds to a family of tests Holm's correction of each of their p-values, and whether each is `significant`
/// by its corrected `p_two_sided`.
void add_holm_correction(json& tests, double significance);

enum class test_outcome { lower, level, higher };

/// What a corrected test says of its condition. Null counts as no test.
test_outcome outcome_of(const json& test);

/// Two-sided and corrected.
double p_value_in(const json& test);

/// If the test is not significant though the interval of its difference leaves out 0, a sentence that says
/// why, after a space; or else "".
std::string why_interval_differs(const json& test, double significance);

/// The summary's test of that condition and metric, along that swept setting or against the control; or null.
const json& test_of(const json& summary, const json& condition, std::string_view metric,
                    std::string_view swept = "");

}  // namespace understudy::report
