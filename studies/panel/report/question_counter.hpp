#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "studies/panel/report/banner.hpp"
#include "studies/panel/report/nonresponse.hpp"
#include "studies/panel/report/position.hpp"
#include "studies/panel/report/respondent_rows.hpp"

namespace understudy::panel {

/// One respondent's answers to one question, by concept.
using concept_entries = std::vector<std::optional<column_entry>>;

/// Accumulates the answers to one question, by concept and by segment.
class question_counter {
public:
  /// It counts the panel's question with that index. `panel` must outlive it.
  question_counter(const stored_panel& panel, std::size_t index, report::inference_settings inference);

  const stored_question& question() const { return question_; }
  const std::vector<measure>& measures() const { return measures_; }
  /// 1 if the question is asked only once.
  std::size_t concept_count() const { return concepts_.size(); }
  std::optional<std::string> concept_id(std::size_t concept_index) const;
  const column_tally& total(std::size_t concept_index) const { return concepts_[concept_index].total; }

  /// If answers may be missing, call this for everybody and then `reweight`, before any `add`.
  void count_response(const respondent_rows& person);
  /// `screened` are those whose screening ended, raked to the panel. Once the run `has_ended`, a concept
  /// that hardly anybody answered about gets no figures.
  void reweight(const respondent_set& screened, const quota_cells& cells, bool has_ended);
  bool is_reweighted() const;
  /// The weight of the person's answer about that concept.
  double weight_of(const respondent_rows& person, std::size_t concept_index) const {
    return person.weight * concepts_[concept_index].answered.factor(person.cell);
  }

  /// Returns the answers that it counted.
  concept_entries add(const respondent_rows& person);
  void add_missing(const std::string& reason) { ++missing_[reason]; }
  /// Leaves out the themes, and the correction of the position's p-value.
  question_summary summarise() const;

private:
  struct concept_counts {
    column_tally total;
    /// By segment and group.
    std::map<std::pair<std::size_t, std::size_t>, column_tally> groups;
    /// Those who are known to have been due the question, and those who answered it.
    respondent_set due;
    respondent_set answered;
    bool is_withheld = false;
    /// The first few answers in words.
    std::vector<quoted_answer> quotes;
  };

  /// The differences between the same people's answers about two concepts.
  struct concept_pair {
    std::size_t first = 0;
    std::size_t second = 0;
    metrics::weighted_mean difference;
    respondent_set answered;
  };

  /// Whether everybody who is asked about one concept is asked about all.
  bool is_paired() const {
    return question_.across_concepts || (panel_.cells.empty() && !question_.asked_if && !panel_.is_imported);
  }
  concept_entries entries_of(const respondent_rows& person) const;
  std::optional<double> difference_in(const concept_entries& entries, const concept_pair& pair) const;
  /// Who the answers about that concept are to stand for.
  survey::sample_profile target_of(std::size_t concept_index, const quota_cells& cells) const;

  std::vector<banner_table> tables() const;
  std::vector<concept_test> concept_tests() const;
  /// The index of the best concept. A tie goes to the first by id, as in the headline.
  std::size_t leader() const;

  const stored_panel& panel_;
  std::size_t index_;
  const stored_question& question_;
  std::vector<measure> measures_;
  report::inference_settings inference_;
  std::vector<concept_counts> concepts_;
  std::vector<concept_pair> pairs_;
  column_overlaps overlaps_;
  position_counter position_;
  std::optional<std::string> rated_by_;
  /// By reason.
  std::map<std::string, std::size_t> missing_;
  std::vector<disposition> dispositions_;
};

/// With more concepts than this, only the comparisons of the first and of the leader are listed.
inline constexpr std::size_t all_paired_concepts_max = 10;
inline constexpr std::size_t quotes_max = 3;

/// Shortens the text enough to show it.
quoted_answer quote_of(const std::string& user, std::string_view text);

}  // namespace understudy::panel
