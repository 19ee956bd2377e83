#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.hpp"
#include "core/settings.hpp"

namespace understudy::report {

/// The field of a row, and of a unit's condition, that names its data set in a run of several.
inline constexpr const char* data_set_field = "data_set";

/// Two conditions to test against each other, each named by some of its fields. Every condition that has the
/// first is tested against the one that has the second in their place.
struct condition_pair {
  json condition;
  json against;
};
UNDERSTUDY_JSON_MEMBERS(condition_pair, condition, against)

/// How a run's rows are grouped, scored and exported, and what the import left out. It is stored with the
/// run, so that results can be reported without the study.
struct result_schema {
  /// 0 if the answers decide how many there are.
  std::int64_t units = 0;
  /// How many people or cases a paired test will have if none is lost. 0 if the study has no such tests.
  std::size_t pairs = 0;
  /// Each condition's fields, in the order of the result table.
  std::vector<json> conditions;
  std::vector<std::string> metrics;
  /// Metrics whose intervals come from the bootstrap, and those that are 0 or 1.
  std::vector<std::string> bootstrapped;
  std::vector<std::string> binary;
  /// Metrics whose mean is over rows and not over people. Their intervals still count people.
  std::vector<std::string> pooled;
  /// Metrics such as distances, for which a lower score is better.
  std::vector<std::string> lower_is_better;
  /// The field of a row that says whom it is about. One person's rows in a condition are averaged, and then
  /// compared as pairs.
  std::string paired_by;
  /// The fields that tell one person's rows apart, if conditions have to be compared on the same ones.
  std::vector<std::string> item_fields;
  /// Text that is in the id of each unit that gives scored rows. Absent if every unit of a condition does.
  std::optional<std::string> scored_units;
  /// The field of a row that holds its person's weight.
  std::optional<std::string> weighted_by;
  /// The fields of the condition that the others are tested against, at each point of a sweep.
  json control;
  /// What is tested besides. Those that name a condition which the run lacks are skipped.
  std::vector<condition_pair> comparisons;
  /// Whether those are the claims of the study's paper, that the first of each pair is better.
  bool are_claims = true;
  /// In a run of several data sets, their names.
  std::vector<std::string> data_sets;
  /// The fields of a condition that a sweep varies.
  std::vector<std::string> swept;
  /// Fields that hold a label, each beside the true one in "reference_" and its name.
  std::vector<std::string> labels;
  /// Fields of a row that are summed for each condition. True counts as 1.
  std::vector<std::string> tallies;
  /// A numeric field of a row that the first metric is charted against.
  std::optional<std::string> breakdown;
  /// If rows have a `ranking` that is exported for TREC's tools, the fields that make their query's id.
  std::vector<std::string> trec_query;
  /// The fields of a row that the page's samples show: its `title`, the `reference` and the `text`. Null for
  /// no samples.
  json samples;
  /// What a reader of the page must not mistake, or "".
  std::string caveat;
  /// What the run exports besides the results, as JSON lines.
  std::vector<std::string> files;
  /// The one of those whose rows are summarised with the results, or "".
  std::string compared_file;
  /// Null unless the run evolves prompts: see `evolution::describe_lineage`.
  json lineage;
  /// What the user should know of the data, in sentences.
  std::vector<std::string> notes;
  /// The counts behind those notes.
  json data;
  /// If set, the data holds what the user has not agreed to send away. It is thrown unless every model runs
  /// on this machine. Only its existence is stored.
  std::optional<setting_error> consent_needed;
};

void to_json(json& out, const result_schema& schema);
/// Members that an earlier release did not store keep their defaults. `units`, `pairs` and `consent_needed`
/// are not read.
void from_json(const json& in, result_schema& schema);

/// Tells the row's person from all others, in any data set.
std::string person_key(const result_schema& schema, const json& row);

/// How many records an import dropped for one reason.
struct filter_count {
  /// A stable name in snake_case.
  std::string reason;
  /// For people, such as "shorter than 20 words".
  std::string description;
  std::size_t count = 0;

  bool operator==(const filter_count&) const = default;
};

/// Adds the counts to the schema's `data` under `noun`s, and a note of those that are not zero.
void account_for(result_schema& schema, std::string_view noun, std::size_t read,
                 const std::vector<filter_count>& dropped);

}  // namespace understudy::report
