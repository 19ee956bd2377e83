#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "report/comparison.hpp"
#include "report/estimates.hpp"

namespace understudy::report {

/// How often each label was given to the simulated texts and to the real ones. Both maps have the same keys.
struct label_counts {
  std::map<std::string, std::size_t> simulated;
  std::map<std::string, std::size_t> real;
  /// Absent if it is infinite, or there are no texts.
  std::optional<double> kl_divergence;
};

/// The first metric's mean over the rows that have one value of the schema's `breakdown` field.
struct breakdown_point {
  std::int64_t value = 0;
  double mean = 0;
  std::size_t n = 0;
};

/// The figures of one condition.
struct condition_summary {
  json fields;
  /// By metric, in the schema's order.
  std::vector<std::pair<std::string, estimate>> scores;
  /// These two are by the row's field.
  std::map<std::string, label_counts> labels;
  std::map<std::string, std::int64_t> tallies;
  std::string breakdown_field;
  std::vector<breakdown_point> breakdown;
  std::size_t rows = 0;
  std::size_t cut_off = 0;
  std::size_t failed = 0;
  double cost_usd = 0;
  /// The part of the cost that other conditions are charged with too.
  double shared_cost_usd = 0;
  std::int64_t tokens = 0;

  /// Null if it has no such metric.
  const estimate* find_score(std::string_view metric) const;
  /// The metric must be one of its own.
  const estimate& score(std::string_view metric) const { return *find_score(metric); }
};

/// What a metric's scores may be compared with: the score by chance, or those of other people's texts.
struct yardstick {
  std::optional<double> chance;
  std::optional<double> mean;
  std::optional<double> min;
  std::optional<double> max;
};

/// A yardstick's figures under their names in rows and in summary.json.
inline constexpr std::array yardstick_figures{
    std::pair{"chance", &yardstick::chance}, std::pair{"max", &yardstick::max},
    std::pair{"mean", &yardstick::mean}, std::pair{"min", &yardstick::min}};

/// The units that failed with one error.
struct failure {
  std::string error;
  std::size_t units = 0;
  /// The id of one of them.
  std::string example;
};
UNDERSTUDY_JSON_MEMBERS(failure, error, units, example)

/// What a reader needs in order to judge a run and to repeat it.
struct run_details {
  std::optional<std::string> caveat;
  /// The schema's.
  json data;
  std::vector<std::string> notes;
  /// As the control API gives it, but for its notes.
  json status;
  json experiment;
  /// By the name of a data file, and of a local model.
  json file_digests;
  json model_digests;
  /// By the model that was requested: the models that its replies named.
  std::map<std::string, std::set<std::string>> served_by;
  std::string version;
};

struct run_summary;

/// The figures of one of several data sets, as a run of it alone would give them.
struct data_set_summary {
  std::string name;
  std::shared_ptr<const run_summary> figures;
};

struct outline;
struct section;

/// Figures that an evolution or a study adds to a summary.
class summary_part {
public:
  virtual ~summary_part() = default;

  /// Adds its members to summary.json.
  virtual void write(json& document) const = 0;
  /// Adds its tables and charts to the sections so far, which it may also change or replace.
  virtual void add_sections(const run_summary& summary, std::vector<section>& sections) const = 0;
  /// Adds values for the parts of page.mustache that are not sections.
  virtual void add_page_values(json& /*values*/) const {}
  /// If it fills the outline in, the page shows that in place of the sections.
  virtual void add_outline(const run_summary& /*summary*/, outline& /*page*/) const {}
  /// What the terminal says after the finding. By default it is the run's caveat.
  virtual std::optional<std::string> caveat(const run_summary& summary) const;
};

/// A run's results. summary.json, the page and the terminal's tables are all made from it, and
/// docs/results.md describes its members.
struct run_summary {
  std::string finding;
  std::vector<std::string> warnings;
  double significance = inference_settings{}.significance;
  std::vector<condition_summary> conditions;
  std::vector<paired_test> tests;
  /// The tests of the schema's `comparisons`.
  std::vector<paired_test> comparisons;
  /// In a run of several data sets. The other members then pool them.
  std::vector<data_set_summary> data_sets;
  /// By metric.
  std::map<std::string, yardstick> yardsticks;
  std::vector<std::string> swept;
  std::vector<failure> failures;
  std::vector<std::string> lower_is_better;
  run_details run;
  /// Either may be null.
  std::shared_ptr<const summary_part> evolution;
  std::shared_ptr<const summary_part> study;

  /// The first condition that has all these fields, or null.
  const condition_summary* find_condition(const json& fields) const;
  /// The condition's test along the swept setting or, without one, against the control; or null.
  const paired_test* find_test(const json& fields, std::string_view metric,
                               const std::optional<std::string>& setting = std::nullopt) const;
  /// Empty if the metric has none.
  yardstick yardstick_for(const std::string& metric) const;
  bool is_lower_better(const std::string& metric) const;
  /// Such as "95% interval".
  std::string interval_name() const;
};

void to_json(json& out, const label_counts& labels);
void to_json(json& out, const condition_summary& condition);
void to_json(json& out, const yardstick& figures);
void to_json(json& out, const run_details& run);
void to_json(json& out, const data_set_summary& set);
void to_json(json& out, const run_summary& summary);

}  // namespace understudy::report
