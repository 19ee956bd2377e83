#pragma once

#include <unordered_map>

#include "studies/panel/report/findings.hpp"

namespace understudy::report::panel {

/// Holds the panel, a baseline with no persona and answers at random against real people's answers. Where the
/// real people are on the panel, both sides are of the same people with the same weights.
class human_check {
public:
  /// `answers` are lists of user, concept, question, answer and perhaps a weight; or null. The findings must
  /// outlive it. `level` is the intervals'.
  human_check(const json& answers, const std::vector<question_findings>& findings, double level);

  void add(const respondent& who);
  void add_baseline(const json& row);

  /// Adds an entry for each question and method.
  void describe(json& entries) const;

private:
  struct real_answer {
    std::size_t question = 0;
    std::size_t about = 0;
    reading given;
  };

  /// One person who is on both sides.
  struct matched_person {
    double weight = 1;
    /// Their real answers: a concept's place and a number.
    std::vector<std::pair<std::size_t, double>> answers;
  };

  /// Of one question. Each list of tallies is by concept.
  struct sides {
    std::vector<tally> real;
    std::vector<tally> matched_real;
    std::vector<tally> matched_panel;
    std::vector<tally> baseline;
    std::vector<metrics::distribution> baseline_values;
    std::vector<matched_person> matched;
    /// Over people, each with their own mean.
    metrics::weighted_mean error;

    bool has_enough_matched() const;
    /// If everybody answered by those distributions, which are by concept.
    metrics::weighted_mean error_of(const std::vector<metrics::distribution>& guesses) const;
  };

  std::size_t place_of(const json& question_id) const;

  const std::vector<question_findings>& findings_;
  double level_;
  std::vector<sides> sides_;
  std::unordered_map<std::string, std::vector<real_answer>> by_user_;
};

/// Adds an entry for each way of foretelling the stars of consumers' held-out reviews, on the consumers whom
/// both of the model's ways answered for.
void describe_back_test(const std::vector<json>& rows, double level, json& entries);

}  // namespace understudy::report::panel
