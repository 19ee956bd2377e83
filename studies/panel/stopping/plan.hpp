#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "metrics/stopping_rule.hpp"
#include "studies/panel/report/measures.hpp"
#include "studies/panel/stopping/settings.hpp"

namespace understudy::panel {

/// What a stopping rule must know of the respondents' weights in advance.
struct weight_spread {
  double largest = 0;
  double squares = 0;

  void add(double weight) {
    largest = std::max(largest, weight);
    squares += weight * weight;
  }
};

/// What a panel's stopping rule follows. Its candidates are the concepts; or, for a question that is about
/// none, one measure or each option.
struct stop_plan {
  /// What the import stores: the plan, and under `panel_name` the data of the `stored_panel`.
  static constexpr std::string_view name = "stop";
  static constexpr std::string_view panel_name = "stop/panel";

  /// The index of the question, and for each candidate that of its measure.
  std::size_t question = 0;
  std::vector<std::size_t> measures;
  bool are_concepts = false;
  /// Whether a concept that is ruled out is no longer asked about.
  bool drops_concepts = false;
  metrics::stopping_design design;
  /// The units that the interviews would have with no stopping.
  std::size_t units = 0;

  /// Throws `setting_error`.
  static stop_plan make(const stop_settings& stop, const survey::survey_settings& settings,
                        const stored_panel& panel, const weight_spread& weights, double significance);
};

void to_json(json& out, const stop_plan& plan);
void from_json(const json& stored, stop_plan& plan);

/// The file of the looks' rows, which is not exported.
inline constexpr std::string_view looks_file = "looks";

/// A panel's progress at one look: the row and the result of that look's unit.
struct look_record {
  /// The `stopping_rule::state`.
  json rule;
  /// Who has been interviewed, and of those who was to be asked about each concept.
  survey::sample_profile everybody;
  std::vector<survey::sample_profile> by_concept;
  /// By concept: if it is dropped, the last respondent before that; or else "".
  std::vector<std::string> dropped_after;
  /// The units that the interviews have had.
  std::size_t units = 0;
};
UNDERSTUDY_JSON_MEMBERS(look_record, rule, everybody, by_concept, dropped_after, units)

}  // namespace understudy::panel
