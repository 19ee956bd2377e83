#include "studies/panel/report/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "report/estimates.hpp"

namespace understudy::panel {
namespace {

/// Clamps the intervals to the question's range.
metrics::mean_estimate within_range(metrics::mean_estimate estimate, const stored_question& question) {
  for (auto* ends : {&estimate.ci95, &estimate.ci}) {
    if (*ends && question.min) {
      (*ends)->first = std::max((*ends)->first, question.min.value());
    }
    if (*ends && question.max) {
      (*ends)->second = std::min((*ends)->second, question.max.value());
    }
  }
  return estimate;
}

std::vector<double> quartiles_of(const metrics::distribution& weights, double total) {
  std::vector<double> quartiles;
  for (double so_far = 0; const auto& [number, weight] : weights) {
    so_far += weight;
    while (quartiles.size() < 3 && so_far >= total * static_cast<double>(quartiles.size() + 1) / 4) {
      quartiles.push_back(number);
    }
  }
  return quartiles;
}

}  // namespace

void answer_tally::add(const numeric_answer& answer, double weight) {
  if (answer.outside) {
    return;
  }
  mean_.add(answer.value, weight);
  for (const auto& [index, share] : answer.shares) {
    weights_[index] += share * weight;
  }
  rank_sums_.resize(answer.ranks.size());
  for (std::size_t option = 0; option < rank_sums_.size(); ++option) {
    rank_sums_[option] += answer.ranks[option] * weight;
  }
}

double answer_tally::option_score(std::size_t option) const {
  return rank_sums_.empty() ? share_at(static_cast<double>(option))
                            : -rank_sums_[option] / mean_.total_weight();
}

double answer_tally::share_at(double index) const {
  return weights_.contains(index) ? std::min(weights_.at(index) / mean_.total_weight(), 1.0) : 0;
}

answer_summary answer_tally::summarise(const stored_question& question, double level) const {
  const auto with_intervals = [&](double share) {
    return report::share_estimate::of(share, mean_.effective_count(), level);
  };
  answer_summary summary{.n = mean_.count(), .effective_n = mean_.effective_count()};
  if (question.is_numeric()) {
    summary.mean = report::estimate::of(within_range(mean_.estimate(level), question));
  }
  if (question.has_points()) {
    // Of two or three points, the top two would be nearly all.
    if (const auto top = question.highest(); top - question.lowest() >= 3) {
      summary.top_two_box = with_intervals(std::min(share_at(top) + share_at(top - 1), 1.0));
    }
    for (auto point = question.lowest(); point <= question.highest(); ++point) {
      summary.distribution.push_back({with_intervals(share_at(point))});
    }
  } else if (question.is_numeric()) {
    summary.quartiles = quartiles_of(weights_, mean_.total_weight());
  }
  for (std::size_t option = 0; question.has_options() && option < question.options.size(); ++option) {
    summary.distribution.push_back(
        {with_intervals(share_at(static_cast<double>(option))),
         rank_sums_.empty() ? std::nullopt : std::optional{-option_score(option)}});
  }
  return summary;
}

}  // namespace understudy::panel
