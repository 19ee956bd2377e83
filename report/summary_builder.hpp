#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/money.hpp"
#include "report/result_schema.hpp"
#include "report/summary.hpp"

namespace understudy::report {

/// Computes a `run_summary` from rows that are added one at a time, keeping 32 bytes for each score. Add them
/// in a fixed order, so that sums repeat, with one person's rows of a condition adjacent. One thread may add
/// the rows while another adds the costs and failures.
class summary_builder {
public:
  /// The most distinct errors that are listed.
  static constexpr std::size_t errors_max = 10;

  /// `schema` must outlive it.
  summary_builder(const result_schema& schema, inference_settings inference);

  void add_row(const json& row);
  /// A field of `condition` that is a list charges each condition that it lists, as a shared cost.
  void add_cost(const json& condition, money cost, std::int64_t tokens);
  void add_failure(std::string_view unit, const json& condition, const std::string& error);

  /// Leaves `run` and the parts empty. Nothing may be added afterwards.
  run_summary finish();

private:
  /// What a condition's units add up to. It has a cache line to itself, since another thread may write it.
  struct alignas(64) unit_totals {
    money cost;
    money shared_cost;
    std::int64_t tokens = 0;
    std::size_t failed = 0;
    /// Failed units that would have given a score.
    std::size_t lost = 0;
  };

  /// What has been gathered of one condition.
  struct group {
    /// Has the fields and the counts of rows. `summarise` works out the rest.
    condition_summary counts;
    /// By metric.
    std::map<std::string, std::vector<person_score>> scores;
    /// Rows that were cut off and have no score.
    std::size_t unscored = 0;
    std::map<std::int64_t, metrics::running_mean> breakdown;
    unit_totals units;
  };

  /// Null if the fields match no condition. Further fields are ignored.
  group* group_of(const json& fields);
  /// Numbers the case that the row is about, alike in every condition.
  std::uint32_t item_of(const json& row, std::uint32_t person);
  const std::string& first_metric() const { return schema_.metrics.at(0); }
  std::string key_of(const json& fields) const;
  /// Drops the scores of each condition that lacks most of its answers, and returns warnings.
  std::vector<std::string> withhold_sparse_conditions();
  /// Restricts comparable conditions to the items that all of them have, unless those are under half. Returns
  /// how many items were dropped.
  std::size_t keep_common_items();
  condition_summary summarise(const group& condition) const;
  /// Gives `counts` every label that any condition has seen, and its divergence.
  void complete_labels(const std::string& field, label_counts& counts) const;
  /// Each figure is a mean over the people whose scores are counted.
  std::map<std::string, yardstick> mean_yardsticks() const;
  /// Tests the pairs on one metric, as one family.
  std::vector<paired_test> tests_of(const std::vector<condition_pair>& pairs, const std::string& metric,
                                    const std::optional<std::string>& swept = std::nullopt) const;

  const result_schema& schema_;
  inference_settings inference_;
  std::vector<group> groups_;
  std::unordered_map<std::string, std::size_t> group_by_key_;
  std::unordered_map<std::string, std::uint32_t> people_;
  /// Empty if the schema has no `item_fields`: each person is then one item.
  std::unordered_map<std::string, std::uint32_t> items_;
  /// By metric and then by figure: each person's number and value.
  std::map<std::string, std::map<std::string, std::vector<std::pair<std::uint32_t, double>>>> yardsticks_;
  /// By error.
  std::map<std::string, failure> failures_;
};

}  // namespace understudy::report
