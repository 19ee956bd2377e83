#pragma once

#include <vector>

#include "studies/panel/report/results.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {

/// A panel's figures as the page shows them: under a reader's names, and for as many concepts as fit.
class panel_view {
public:
  static constexpr std::size_t concepts_max = 8;

  /// `figures` must outlive it.
  panel_view(const panel_results& figures, double tests_significance);

  /// With the names of concepts, segments and options in place of ids and tags.
  banner_table named(banner_table table, const stored_question& question) const;
  /// A column for each shown concept, or only the total. For a text, its rows are the themes.
  banner_table plain_by_concept(const question_summary& summary) const;
  /// The same, with the corrected figures wherever there are some. The next two have them too.
  banner_table by_concept(const question_summary& summary) const;
  /// The same, but in a sweep with a column for each point under each concept.
  banner_table side_by_side(const question_summary& summary) const;
  /// For a question that compares the concepts: one row, with a column for each shown concept.
  banner_table across_concepts(const question_summary& summary) const;
  /// A row for each theme, the most frequent first.
  banner_table themes(const question_summary& summary) const;
  /// The indices of the question's `results` that are shown.
  std::vector<std::size_t> shown_results(const question_summary& summary) const;

  const panel_results& results;
  report_wording words;
  /// May be null.
  const question_summary* lead;
  bool has_corrected_figures;
  /// That of the run's tests.
  double significance;
  /// Indices of the concepts, rising: all of them, or the highest on the lead question.
  std::vector<std::size_t> shown_concepts;
};

}  // namespace understudy::panel
