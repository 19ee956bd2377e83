#pragma once

#include "report/result_schema.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

// The pairs of conditions that a paper makes claims about, or that the user asks for under `compare`.
namespace understudy::report {

/// Every pair of two different `conditions` that `wanted` names, once, with all their fields.
std::vector<condition_pair> pairs_among(const std::vector<json>& conditions,
                                        const std::vector<condition_pair>& wanted);

/// One family of the tests that every run has.
struct control_pair {
  /// The setting whose first value is the control. Without one, it is the schema's `control`.
  std::optional<std::string> swept;
  condition_pair pair;
};

std::vector<control_pair> control_pairs(const result_schema& schema);

/// Replaces the schema's comparisons with those of the setting `compare`. Throws `setting_error` for a pair
/// that the run does not have.
void ask_for_pairs(result_schema& schema, const std::vector<json>& compare);

/// What the comparisons show on the first metric, after a space. It is "" if none has been tested.
std::string verdict_on_comparisons(const run_summary& summary, bool are_claims);

/// It has no rows if there are no comparisons.
result_table table_of_comparisons(const run_summary& summary);

}  // namespace understudy::report
