#pragma once

#include <span>
#include <vector>

#include "core/json.hpp"
#include "metrics/survey.hpp"
#include "studies/panel/report/measures.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// Accumulates the answers of one group of people to one question about one concept.
class answer_tally {
public:
  /// Ignores an answer that is outside the scale.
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
