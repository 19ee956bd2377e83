#pragma once

#include "simulation/survey/column_filter.hpp"
#include "simulation/survey/concept_allocator.hpp"
#include "simulation/survey/logic_columns.hpp"
#include "simulation/survey/respondents.hpp"
#include "simulation/survey/segment.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// The cell under that column, whatever its case and punctuation; or "".
std::string cell_at(const json& attributes, std::string_view column);

/// What a sample depends on besides its settings.
struct sample_scope {
  std::size_t concepts = 0;
  /// Those who have simulated answers in a file, in order. With no other source of people, they are the
  /// sample.
  std::vector<std::string> ids;
  /// For a follow-up wave, who took part in the earlier one. The others are drawn, and then left out.
  std::optional<concepts_by_user> earlier_respondents;
  /// If set, it is called with each respondent that is stored.
  std::function<void(const std::string& id, const respondent&)> on_stored;
  /// Whether a sample that misses its quotas is weighted to them.
  bool may_rake = true;
};

/// Stores the respondents of a sample, with their segments and strata. Call `observe` for everybody, then
/// `finalise`, then `add` for each respondent, then `finish`.
class sample_builder {
public:
  sample_builder(const survey_settings& settings, const sample_scope& scope, column_filter& columns,
                 const simulation::input_sink& store, report::result_schema& schema);

  void observe(const json& attributes);
  /// Observes a row of the user's table, and also screens it for private columns.
  void observe_row(std::string_view id, const json& attributes, const std::string& file_name);
  /// Stores the labels that a survey tool's file gives its columns, under `column_labels_name`.
  void label_columns(std::span<const datasets::named_cell> labels);
  /// Registers a column, which may be empty in every row.
  void observe_column(std::string_view column);
  /// Chooses the segments, strata and hidden columns. Throws `setting_error` if the settings name a column
  /// that nobody has.
  void finalise();

  const sample_scope& scope() const { return scope_; }
  /// Gives out the concepts of a monadic test. Call its `next` in the order in which people were drawn.
  concept_allocator allocator(std::uint64_t seed) const {
    return {scope_.concepts, settings_.concepts_per_person.value_or(scope_.concepts), seed};
  }
  void add(std::string id, respondent who, std::span<const std::uint8_t> concepts);
  /// Stores the `respondent_list`, and returns the ids in its order.
  std::vector<std::string> finish(std::uint64_t seed);

private:
  /// The person's value for the segment. If a quota has that column, it is the quota's value or range.
  std::string value_for(const segment& by, const json& attributes) const;

  bool is_quota(std::string_view column) const;
  /// Chooses the columns for non-response weighting.
  void choose_strata();

  const survey_settings& settings_;
  const sample_scope& scope_;
  column_filter& column_filter_;
  const simulation::input_sink& store_;
  report::result_schema& schema_;
  std::vector<std::string> columns_;
  std::set<std::string> hidden_columns_;
  /// The hidden columns that are stored, because they are exported or the questionnaire's logic needs them.
  std::set<std::string> stored_hidden_columns_;
  logic_columns logic_;
  std::string weights_column_;
  sample_profile profile_;
  /// In a monadic test, who is asked about each concept.
  std::vector<sample_profile> cells_;
  /// The index of each stratum among the segments. Empty if the strata are the quotas.
  std::vector<std::size_t> stratum_segments_;
  std::vector<segment> segments_;
  std::size_t observed_ = 0;
  std::vector<std::string> ids_;
  /// In a monadic test, each respondent's `concept_set` in turn.
  concept_set concepts_;
  std::size_t left_out_ = 0;
};

}  // namespace understudy::survey
