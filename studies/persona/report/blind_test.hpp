#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"
#include "studies/persona/rows.hpp"

namespace understudy::persona {

/// How often raters picked the speaker's own chart from one arm's answers.
struct arm_matches {
  std::string method;
  std::size_t matches = 0;
  std::size_t ratings = 0;
};
UNDERSTUDY_JSON_MEMBERS(arm_matches, method, matches, ratings)

/// A test of one arm's matches against another's, over `n` speakers.
struct match_test {
  std::string method;
  std::string against;
  std::size_t n = 0;
  /// The ratings that matched in one of the arms only.
  std::size_t only_method = 0;
  std::size_t only_against = 0;
  report::p_values p;
};
void to_json(json& out, const match_test& test);

/// The matches of one kind of rater.
struct match_results {
  std::vector<arm_matches> arms;
  std::vector<match_test> tests;
};
void to_json(json& out, const match_results& results);

/// summary.json's `ratings`: whether raters could tell a speaker's personality from their simulated answers.
struct blind_test_results {
  std::size_t cases = 0;
  std::size_t raters = 0;
  /// Ratings of cases that this run does not have, at any point of its sweep. `of` leaves it at 0.
  std::size_t unmatched = 0;
  /// Absent if there are no such ratings.
  std::optional<match_results> by_people;
  std::optional<match_results> by_model;

  static blind_test_results of(const std::vector<interview_row>& cases,
                               const report::summary_sources& sources);
  std::vector<report::section> sections() const;
};
void to_json(json& out, const blind_test_results& results);

/// The page that people rate the cases on. It needs no network, and reveals no speaker, arm or right answer:
/// its cases are in the order of their ids, which carry no information.
std::string render_rating_sheet(std::vector<interview_row> cases, bool in_japanese);

}  // namespace understudy::persona
