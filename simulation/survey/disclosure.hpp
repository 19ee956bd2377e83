#pragma once

#include <set>

#include "datasets/personal_data.hpp"
#include "simulation/survey/answer_leaks.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// Decides which columns of people and concepts a model is told: all but those under `hide`, the weights, and
/// those that hold the answers. It also finds the columns that need the user's consent.
class disclosure {
public:
  /// `chosen` must outlive it.
  explicit disclosure(const survey_settings& chosen) : chosen_{chosen} {}

  /// Takes the hidden details out of them.
  void screen_concepts(std::vector<stimulus>& concepts, const std::string& file_name);
  /// Comes before any person is observed.
  void look_for(answer_leaks leaks) { leaks_.emplace(std::move(leaks)); }
  void observe_person(std::string_view id, const json& attributes, const std::string& file_name);

  /// Comes after the last person, with all their columns, and gives those that are hidden. The design gets
  /// its notes and `consent_needed`. Throws `setting_error` if `show` or `hide` names no column, or `show`
  /// names one that holds the answers.
  std::set<std::string> settle(const std::vector<std::string>& people_columns,
                               report::result_schema& found) const;

private:
  void require_columns(const std::vector<std::string>& people_columns) const;
  void ask_for_consent(const std::set<std::string>& hidden, report::result_schema& found) const;

  const survey_settings& chosen_;
  std::optional<answer_leaks> leaks_;
  datasets::personal_data_screen people_{datasets::row_subject::person};
  datasets::personal_data_screen concepts_{datasets::row_subject::thing};
  std::string people_file_;
  std::string concepts_file_;
  std::set<std::string> concept_columns_;
};

}  // namespace understudy::survey
