#pragma once

#include <vector>

#include "report/study_report.hpp"
#include "studies/panel/report/fieldwork.hpp"
#include "studies/panel/report/price/price_counter.hpp"
#include "studies/panel/report/question_counter.hpp"
#include "studies/panel/report/stopping.hpp"
#include "studies/panel/report/themes.hpp"
#include "studies/panel/report/validation.hpp"
#include "studies/panel/report/validity/answer_sample.hpp"

namespace understudy::panel {

/// Accumulates all the figures of a panel, or of one point of its sweep. Its size does not grow with the
/// panel.
class point_counter {
public:
  /// `point` has the swept settings' values. `sources` must outlive it.
  point_counter(const report::summary_sources& sources, json point);
  point_counter(const point_counter&) = delete;
  point_counter& operator=(const point_counter&) = delete;

  const json& point() const { return point_; }
  const stored_panel& panel() const { return panel_; }
  const fieldwork_counter& fieldwork() const { return fieldwork_; }
  const std::vector<question_counter>& questions() const { return questions_; }

  /// As for `question_counter`.
  void count_response(const respondent_rows& person);
  void reweight(const quota_cells& cells);
  /// Returns the answers that it counted, by question.
  std::vector<concept_entries> add(const respondent_rows& person);

  void add_missing(const missing_row& row);
  void add_baseline(const answer_row& row) {
    humans_.add_baseline(row);
    sample_.add_baseline(row);
  }
  void add_back_test(back_test_row row) { back_test_.push_back(std::move(row)); }
  void add_codebook(codebook_row row) { themes_.add(std::move(row)); }
  void add_themes(const coded_row& row, const respondent_rows& person);

  /// If `files` is set, it also writes those for real fieldwork and of predictions.
  panel_figures summarise(const report::export_sink& files) const;

private:
  const report::summary_sources& sources_;
  json point_;
  std::optional<stopping_reader> stopping_;
  stored_panel panel_;
  fieldwork_counter fieldwork_;
  std::vector<question_counter> questions_;
  human_comparison humans_;
  answer_sample sample_;
  price_counter prices_{panel_};
  theme_counts themes_;
  std::vector<back_test_row> back_test_;
};

}  // namespace understudy::panel
