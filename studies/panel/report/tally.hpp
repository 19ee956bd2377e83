#pragma once

#include <span>
#include <vector>

#include "core/json.hpp"
#include "metrics/survey.hpp"
#include "studies/panel/report/results.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {

/// One answer, in numbers.
struct numeric_answer {
  /// What is averaged and compared: the number, or whether the first option was chosen or ranked first.
  double value = 0;
  /// How much of the answer lies at each point, rounded number or option index.
  std::vector<std::pair<double, double>> shares;
  /// Each option's place in a ranking, from 1.
  std::vector<double> ranks;

  /// `answer` is a number, an option or a list of options. `distribution` is a row's, or null.
  static numeric_answer of(const stored_question& question, const json& answer,
                           std::span<const double> distribution = {});
  static numeric_answer of_row(const stored_question& question, const answer_row& row) {
    return question.is_numeric() ? of(question, row.value.value(), row.distribution)
                                 : of(question, row.answer);
  }

  /// 1 if the option was chosen and 0 if not, or in a ranking its rank negated, so that higher is better.
  double option_score(std::size_t option) const;
};

/// Accumulates the answers of one group of people to one question about one concept.
class answer_tally {
public:
  void add(const numeric_answer& answer, double weight);

  const metrics::weighted_mean& mean() const { return mean_; }
  const metrics::distribution& weights() const { return weights_; }
  /// The mean of `numeric_answer::option_score`.
  double option_score(std::size_t option) const;
  /// Leaves out whose answers they are, and the quotes.
  answer_summary summarise(const stored_question& question, double level = metrics::default_level) const;

private:
  double share_at(double index) const;

  metrics::weighted_mean mean_;
  metrics::distribution weights_;
  std::vector<double> rank_sums_;
};

}  // namespace understudy::panel
