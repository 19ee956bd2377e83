#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/two_samples.hpp"
#include "studies/panel/report/tally.hpp"

// Accumulates the columns of a banner table, and tests them against each other.

namespace understudy::panel {

/// Columns that may share respondents are given letters only up to this many.
inline constexpr std::size_t overlapping_columns_max = 26;

/// One respondent's answer in one column.
struct column_entry {
  numeric_answer answer;
  /// The value of each of the question's measures, and then the answer's own `value`.
  std::vector<std::optional<double>> values;
  double weight = 1;

  static column_entry of(numeric_answer answer, std::span<const measure> measures, double weight);
};

/// The answers of one column's respondents.
class column_tally {
public:
  void add(const column_entry& entry);

  const answer_tally& answers() const { return answers_; }
  /// How many answered, also outside the scale.
  std::size_t count() const { return count_; }
  /// The mean of one of `column_entry::values`.
  const metrics::weighted_mean& mean_at(std::size_t index) const;
  /// Leaves out whose answers they are, and the quotes.
  answer_summary summarise(const stored_question& question, std::span<const measure> measures,
                           double level) const;

private:
  answer_tally answers_;
  std::vector<metrics::weighted_mean> means_;
  std::size_t count_ = 0;
};

/// What each pair of columns has in common, if a respondent can be in several.
class column_overlaps {
public:
  /// `entries` are one respondent's, by column.
  void add(std::span<const std::optional<column_entry>> entries);
  /// For one of `column_entry::values`. The first column must come before the second.
  const metrics::sample_overlap& at(std::size_t first, std::size_t second, std::size_t index) const;

private:
  std::map<std::pair<std::size_t, std::size_t>, std::vector<metrics::sample_overlap>> by_pair_;
};

/// Columns that are tested against each other.
struct column_group {
  /// Their letters are not yet set.
  std::vector<banner_table::column> columns;
  bool has_letters = true;
  /// The figure in a column, for the measure with that index.
  std::function<std::optional<double>(std::size_t column, std::size_t index)> value_at;
  /// Two-sided. The first column comes before the second.
  std::function<double(std::size_t first, std::size_t second, std::size_t index)> p_value;
};

/// Columns of tallies, each with its label. `overlaps` is null if no respondent is in two of them. The
/// tallies, the overlaps and the measures must outlive the group.
column_group tally_columns(const std::string& heading,
                           std::vector<std::pair<std::string, const column_tally*>> tallies,
                           const column_overlaps* overlaps, std::span<const measure> measures);

/// Each row's tests within a group are one family for Holm's correction.
banner_table make_banner_table(banner_table::layout columns_are, std::optional<std::string> concept_id,
                               std::span<const measure> measures, std::span<const column_group> groups,
                               double significance);

}  // namespace understudy::panel
