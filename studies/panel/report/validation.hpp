#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "studies/panel/report/question_counter.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {

/// Compares the panel, a baseline with no persona and random answers with real people's answers. Where the
/// real people are on the panel, both sides are of the same people with the same weights.
class human_comparison {
public:
  /// `answers` are lists of user, concept, question, answer and perhaps a weight; or null. The counters must
  /// outlive it. `level` is the intervals'.
  human_comparison(const json& answers, const stored_panel& panel,
                   const std::vector<question_counter>& counters, double level);

  void add(const respondent_rows& person);
  void add_baseline(const answer_row& row);

  /// One for each question and method.
  std::vector<validation_result> results() const;

private:
  struct real_answer {
    std::size_t question = 0;
    std::size_t concept_index = 0;
    numeric_answer answer;
  };

  /// One person who is on both sides.
  struct matched_person {
    double weight = 1;
    /// Their real answers: a concept's index and a number.
    std::vector<std::pair<std::size_t, double>> answers;
  };

  /// The real and the simulated answers to one question. Each list of tallies is by concept.
  struct question_sides {
    std::vector<answer_tally> real;
    std::vector<answer_tally> matched_real;
    std::vector<answer_tally> matched_panel;
    std::vector<answer_tally> baseline;
    std::vector<metrics::distribution> baseline_values;
    std::vector<matched_person> matched;
    /// The panel's absolute error, averaged for each person and then over people.
    metrics::weighted_mean error;

    bool has_enough_matched() const;
    /// The error if everybody answered by drawing from `guesses`, which are by concept.
    metrics::weighted_mean error_of(const std::vector<metrics::distribution>& guesses) const;
  };

  const stored_panel& panel_;
  const std::vector<question_counter>& counters_;
  double level_;
  std::vector<question_sides> sides_;
  std::unordered_map<std::string, std::vector<real_answer>> by_user_;
};

/// One result for each way of predicting the stars of consumers' held-out reviews, on the consumers whom
/// both of the model's ways answered for.
std::vector<validation_result> back_test_results(std::vector<back_test_row> rows, double level);

}  // namespace understudy::panel
