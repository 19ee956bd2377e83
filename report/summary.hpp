#pragma once

#include <map>
#include <unordered_map>

#include "core/json.hpp"
#include "core/money.hpp"
#include "metrics/statistics.hpp"
#include "report/estimates.hpp"

namespace understudy::report {

/// Works out summary.json's figures from rows given one at a time. Give them in a fixed order, so that sums
/// repeat. It keeps 32 bytes for each score. One person's rows of a condition come together.
class summary {
public:
  /// The most different errors that are listed.
  static constexpr std::size_t errors_max = 10;

  /// `design` is the run's: see `report::result_schema`.
  summary(json design, inference rules);

  void add_row(const json& row);
  void add_cost(const json& condition, money cost, std::int64_t tokens);
  void add_failure(std::string_view unit, const json& condition, const std::string& error);

  /// docs/results.md describes its members. `evolution` is a `lineage_digest`'s, if the design has a lineage.
  /// Nothing may be added afterwards.
  json document(json evolution = nullptr);

private:
  using histogram = std::map<std::string, std::size_t>;

  struct group {
    json fields;
    std::map<std::string, std::vector<scored>> scores;
    /// By field: of the simulated texts, and of the real ones.
    std::map<std::string, std::pair<histogram, histogram>> labels;
    std::map<std::string, std::int64_t> tallies;
    std::size_t cut_off = 0;
    /// Of those, the ones that have no score.
    std::size_t unscored = 0;
    std::size_t failed = 0;
    /// Those of the failed units that would have given a score.
    std::size_t lost = 0;
    std::size_t rows = 0;
    /// Of the first metric.
    std::map<std::int64_t, metrics::running_mean> breakdown;
    money cost;
    /// The part of it that other conditions use too.
    money shared_cost;
    std::int64_t tokens = 0;
  };
  struct failure {
    std::string example;
    std::size_t units = 0;
  };

  /// Null if the fields are of no condition. They may hold more.
  group* group_of(const json& fields);
  /// A number for the case that the row is about, which is the same in every condition.
  std::uint32_t item_of(const json& row, std::uint32_t person);
  std::string first_metric() const { return design_.at("metrics").at(0); }
  std::string key_of(const json& fields) const;
  /// Takes the scores from each condition that lacks most of its answers, and returns a warning for each.
  std::vector<std::string> withhold_sparse_conditions();
  /// Leaves the conditions that are compared with only the items that all of them have, unless that is under
  /// half. Returns how many items are left out.
  std::size_t keep_common_items();
  json describe_condition(const group& condition) const;
  json describe_labels(const std::string& field, const group& condition) const;
  /// Each is a mean over the people whose scores are counted.
  json describe_yardsticks() const;
  json tests() const;
  /// Tests each condition against the one that has these fields in place of its own.
  json tests_against(const std::string& metric, const json& swept, const json& control_fields) const;

  json design_;
  inference rules_;
  std::vector<group> groups_;
  std::unordered_map<std::string, std::size_t> group_by_key_;
  std::unordered_map<std::string, std::uint32_t> people_;
  /// Empty if the design has no `item_fields`: each person is then one item.
  std::unordered_map<std::string, std::uint32_t> items_;
  /// By metric and then by figure: a person's number, and their value.
  std::map<std::string, std::map<std::string, std::vector<std::pair<std::uint32_t, double>>>> yardsticks_;
  std::map<std::string, failure> failures_;
};

}  // namespace understudy::report
