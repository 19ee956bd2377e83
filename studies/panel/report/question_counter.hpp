#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/estimates.hpp"
#include "studies/panel/report/nonresponse.hpp"
#include "studies/panel/report/tally.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {

/// All that one person answered, and who they are.
struct respondent_rows {
  std::string id;
  /// The person as the import stored them.
  json record;
  /// See `quota_cells::find_or_add_cell`.
  std::size_t cell = 0;
  /// Only the rows that have an answer.
  std::vector<answer_row> rows;

  double weight() const { return record.at("weight"); }
};

/// Accumulates the answers to one question, by concept and by segment.
class question_counter {
public:
  /// `panel` must outlive it.
  question_counter(stored_question question, const stored_panel& panel, report::inference_settings inference);

  const stored_question& question() const { return question_; }
  /// 1 if the question is across the concepts.
  std::size_t concept_count() const { return totals_.size(); }
  std::size_t concept_index_of(const std::optional<std::string>& concept_id) const;
  const answer_tally& total(std::size_t concept_index) const { return totals_[concept_index]; }

  /// If answers may be missing, call this for everybody and then `reweight`, before any `add`.
  void count_response(const respondent_rows& person);
  /// Once the run `has_ended`, a concept that hardly anybody answered about gets no figures.
  void reweight(const quota_cells& cells, bool has_ended);
  bool is_reweighted() const { return std::ranges::any_of(respondents_, &respondent_set::is_reweighted); }
  /// The weight of the person's answer about that concept.
  double weight_of(const respondent_rows& person, std::size_t concept_index) const {
    return person.weight() * respondents_[concept_index].factor(person.cell);
  }

  void add(const respondent_rows& person);
  void add_missing(const std::string& reason) { ++missing_[reason]; }
  /// Leaves out the themes.
  question_summary summarise() const;

private:
  /// The differences between the answers about two concepts.
  struct concept_pair {
    std::size_t first = 0;
    std::size_t second = 0;
    metrics::weighted_mean difference;
    /// Those who answered about both.
    respondent_set respondents;
  };

  /// Visits each of the person's rows for this question, and then each pair of concepts that they answered
  /// about.
  void visit_answers(const respondent_rows& person,
                     const std::function<void(const answer_row& row, const numeric_answer&)>& on_row,
                     const std::function<void(concept_pair&, double difference)>& on_pair);
  void add_row(const respondent_rows& person, const answer_row& row, const numeric_answer& answer);
  std::optional<std::string> concept_id(std::size_t concept_index) const;
  answer_summary summarise_answers(const answer_tally& answers, std::size_t concept_index) const;
  std::vector<concept_test> concept_tests() const;
  /// The index of the best concept. A tie goes to the first by id, as in the headline.
  std::size_t leader() const;

  stored_question question_;
  const stored_panel& panel_;
  report::inference_settings inference_;
  /// By concept.
  std::vector<answer_tally> totals_;
  std::vector<respondent_set> respondents_;
  std::vector<bool> is_withheld_;
  /// By segment, group and concept.
  std::vector<std::map<std::string, std::vector<answer_tally>>> groups_;
  std::vector<concept_pair> pairs_;
  /// The first few answers in words, by concept.
  std::vector<std::vector<quoted_answer>> quotes_;
  std::optional<std::string> rated_by_;
  /// By reason.
  std::map<std::string, std::size_t> missing_;
  std::vector<disposition> dispositions_;
};

inline constexpr std::size_t quotes_max = 3;

/// Shortens the text enough to show it.
quoted_answer quote_of(const std::string& user, std::string_view text);

}  // namespace understudy::panel
