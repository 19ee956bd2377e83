#pragma once

#include <map>

#include "metrics/survey.hpp"
#include "studies/panel/report/nonresponse.hpp"
#include "studies/panel/report/respondent_rows.hpp"

namespace understudy::panel {

/// Counts who passed the screening, and who they are.
class fieldwork_counter {
public:
  /// `panel` must outlive it.
  explicit fieldwork_counter(const stored_panel& panel)
      : panel_{panel}, screeners_{panel.count_screeners()} {}

  bool has_qualified(const respondent_rows& person) const {
    return person.has_answers && !person.is_screened_out && person.screeners_passed == screeners_;
  }

  /// As for `question_counter`.
  void count_response(const respondent_rows& person);
  void reweight(const quota_cells& cells) { screened_.rake(panel_.everybody, cells); }
  /// Those who qualified or were screened out.
  const respondent_set& screened() const { return screened_; }

  void add(const respondent_rows& person);
  fieldwork_summary summarise(double level) const;

private:
  const stored_panel& panel_;
  std::size_t screeners_;
  respondent_set screened_;
  /// 1 for each who qualified, and 0 for each who was screened out.
  metrics::weighted_mean passes_;
  std::size_t qualified_ = 0;
  /// By segment and group: the count and the weight of those who qualified.
  std::map<std::pair<std::size_t, std::size_t>, std::pair<std::size_t, double>> groups_;
};

}  // namespace understudy::panel
