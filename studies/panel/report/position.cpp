#include "studies/panel/report/position.hpp"

#include <algorithm>
#include <numeric>

#include "metrics/two_samples.hpp"

namespace understudy::panel {

void position_counter::add(const stored_question& question, std::span<const answer_row* const> rows,
                           double weight) {
  if (rows.empty() || rows.front()->shown.is_null()) {
    return;
  }
  if (question.has_options()) {
    add_options(question, rows, weight);
    return;
  }
  metrics::running_mean points;
  for (const auto* row : rows) {
    if (row->value) {
      points.add(*row->value);
    }
  }
  if (const auto mean = report::mean_of(points)) {
    (rows.front()->shown.front() == question.highest() ? from_top_ : from_bottom_).add(*mean, weight);
  }
}

void position_counter::add_options(const stored_question& question, std::span<const answer_row* const> rows,
                                   double weight) {
  // The options for none and for no opinion always come last, so they say nothing of position.
  std::vector<double> shares(question.options.size() - (question.none.empty() ? 0 : 1));
  for (const auto* row : rows) {
    const auto answer = numeric_answer::of_row(question, *row);
    for (std::size_t place = 0; place < shares.size(); ++place) {
      const auto option =
          std::ranges::find(question.options, row->shown.at(place).get_ref<const std::string&>());
      shares[place] += answer.share_at(static_cast<double>(option - question.options.begin())) /
                       static_cast<double>(rows.size());
    }
  }
  by_place_.resize(shares.size());
  for (std::size_t place = 0; place < shares.size(); ++place) {
    by_place_[place].add(shares[place], weight);
  }
  const auto mean = std::reduce(shares.begin(), shares.end()) / static_cast<double>(shares.size());
  first_place_lead_.add(shares.front() - mean, weight);
}

std::optional<position_effect> position_counter::summarise(double level) const {
  if (!by_place_.empty()) {
    const report::p_value p{first_place_lead_.p_value()};
    position_effect effect{{}, report::estimate::of(first_place_lead_.estimate(level)), {p, p}};
    std::ranges::transform(by_place_, std::back_inserter(effect.shares), &metrics::weighted_mean::mean);
    return effect;
  }
  if (from_top_.count() == 0 || from_bottom_.count() == 0) {
    return std::nullopt;
  }
  const auto test = metrics::compare_means(from_top_, from_bottom_, {}, false, level);
  return position_effect{{}, report::estimate::of(test.difference), {{test.p_value}, {test.p_value}}};
}

}  // namespace understudy::panel
