#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "metrics/ridge.hpp"
#include "report/study_report.hpp"
#include "studies/panel/report/question_counter.hpp"

namespace understudy::panel {

/// A real or a simulated answer, as the values of its question's measures.
struct scored_answer {
  /// An index of the sample's people. Absent if whoever gave it is not on the panel.
  std::optional<std::size_t> person;
  double weight = 1;
  /// As `column_entry::values`, with `metrics::absent` for none.
  std::vector<double> values;
  /// Of the points, if the answer is a distribution over them.
  double variance = 0;

  static scored_answer of(std::optional<std::size_t> person, const column_entry& entry);
};

/// The answers to one closed question about one concept.
struct answer_cell {
  const question_counter* counter = nullptr;
  std::size_t question_index = 0;
  std::size_t concept_index = 0;
  std::vector<scored_answer> simulated;
  std::vector<scored_answer> real;
  /// Those with no persona.
  std::vector<scored_answer> baseline;

  const stored_question& question() const { return counter->question(); }
  const std::vector<measure>& measures() const { return counter->measures(); }
  /// The index among `values` of the answer's own value: its number, or the share of its first option.
  std::size_t own_value() const { return measures().size(); }
  /// The indices of the values that sum an answer up: its number, or else each option's share.
  std::vector<std::size_t> key_values() const;
  /// The least and the greatest that one of the `values` can be, if it has such.
  std::optional<std::pair<double, double>> range_of(std::size_t index) const;
};

struct sampled_person {
  std::string id;
  /// Those that a model may be told.
  json attributes;
  /// Their group's index in each segment that is a column.
  std::vector<std::size_t> groups;
  bool has_real_answers = false;
};

/// Holds the real answers, and the simulated ones of everybody who gave any and of a bounded random sample of
/// the others. It is empty if there are no real answers.
class answer_sample {
public:
  /// `panel` and `counters` must outlive it.
  answer_sample(const report::summary_sources& sources, const stored_panel& panel,
                const std::vector<question_counter>& counters);

  /// `entries` are by question.
  void add(const std::string& user, std::span<const concept_entries> entries);
  void add_baseline(const answer_row& row);

  bool empty() const { return cells_.empty(); }
  /// Whether the real people have ids, and too few of those are the panel's.
  bool has_unmatched_ids() const { return has_unmatched_ids_; }
  const stored_panel& panel() const { return panel_; }
  const std::vector<answer_cell>& cells() const { return cells_; }
  const std::vector<sampled_person>& people() const { return people_; }
  /// By person. They are the panel's survey weights.
  const std::vector<double>& weights() const { return weights_; }
  /// One of the answers' values, by person.
  metrics::variable by_person(std::span<const scored_answer> answers, std::size_t index) const;

private:
  void choose_people(const report::summary_sources& sources, const json& real_answers);
  answer_cell& cell_for(std::size_t question, std::size_t concept_index) {
    return cells_[first_cells_[question] + concept_index];
  }

  const stored_panel& panel_;
  std::vector<answer_cell> cells_;
  /// By question, the index of its first cell. A text has none.
  std::vector<std::size_t> first_cells_;
  std::vector<sampled_person> people_;
  std::vector<double> weights_;
  bool has_unmatched_ids_ = false;
  /// By `matching_id`.
  std::unordered_map<std::string, std::size_t> indices_;
};

}  // namespace understudy::panel
