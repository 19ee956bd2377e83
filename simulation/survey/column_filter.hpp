#pragma once

#include <map>
#include <set>

#include "datasets/personal_data.hpp"
#include "simulation/survey/answer_leaks.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// Decides which columns of people and concepts a model is told: all but those under `hide`, the weights, and
/// those that hold the answers. It also finds the columns that need the user's consent.
class column_filter {
public:
  /// `settings` must outlive it.
  explicit column_filter(const survey_settings& settings) : settings_{settings} {}

  /// Removes the hidden details from the concepts.
  void screen_concepts(std::vector<stimulus>& concepts, const std::string& file_name);
  /// Notes a column of the concepts that is not among their details, and returns whether it is to be shown.
  bool shows_concept_column(const std::string& column);
  /// Call it before `observe_person`.
  void set_leak_detector(answer_leak_detector leaks) { leaks_.emplace(std::move(leaks)); }
  /// By column of the people. A label that is a question's text gives its answers away, as a name does.
  void set_labels(std::map<std::string, std::string> labels) { labels_ = std::move(labels); }
  void observe_person(std::string_view id, const json& attributes, const std::string& file_name);

  /// Call it after the last `observe_person`. Returns the hidden columns, and adds notes and `consent_needed`
  /// to the schema. Throws `setting_error` if `show` or `hide` names an unknown column, or `show` names one
  /// that holds the answers.
  std::set<std::string> finalise(const std::vector<std::string>& people_columns,
                                 report::result_schema& schema) const;

private:
  void require_columns(const std::vector<std::string>& people_columns) const;
  void ask_for_consent(const std::set<std::string>& hidden, report::result_schema& schema) const;

  const survey_settings& settings_;
  std::optional<answer_leak_detector> leaks_;
  datasets::personal_data_screen people_{datasets::row_subject::person};
  datasets::personal_data_screen concepts_{datasets::row_subject::thing};
  std::map<std::string, std::string> labels_;
  std::string people_file_;
  std::string concepts_file_;
  std::set<std::string> concept_columns_;
};

}  // namespace understudy::survey
