#include "studies/panel/report/validity/validity.hpp"

#include <algorithm>
#include <functional>

#include "studies/panel/report/validity/corrector.hpp"
#include "studies/panel/report/validity/unchecked.hpp"
#include "studies/panel/report/validity/verdicts.hpp"

namespace understudy::panel {
namespace {

template <class Figure>
std::optional<double> mean_over(std::span<const cell_score> cells, Figure figure_of) {
  metrics::running_mean mean;
  for (const auto& cell : cells) {
    if (const auto& figure = std::invoke(figure_of, cell)) {
      mean.add(*figure);
    }
  }
  return report::mean_of(mean);
}

void average_cells(validity_scorecard& card) {
  for (std::size_t who = 0; who < card.contenders.size(); ++who) {
    for (const auto figure :
         {&closeness::gap, &closeness::total_variation, &closeness::correlation, &closeness::spread}) {
      card.contenders.at(who).*figure =
          mean_over(card.cells, [&](const cell_score& cell) { return cell.contenders.at(who).*figure; });
    }
  }
  card.transfer = mean_over(card.cells, &cell_score::transfer);
  card.transfer_without_siblings = mean_over(card.cells, &cell_score::transfer_without_siblings);
}

}  // namespace

void assess_validity(const answer_sample& sample, const report::inference_settings& inference,
                     const report::export_sink& files, panel_figures& figures) {
  const sample_predictors predictors{sample};
  const std::span cells{sample.cells()};
  corrector corrections{sample, predictors, inference};
  std::vector<prediction_quality> qualities;
  while (qualities.size() < cells.size()) {
    const auto& first = cells[qualities.size()];
    std::ranges::copy(corrections.correct(cells.subspan(qualities.size(), first.counter->concept_count()),
                                          figures.questions[first.question_index]),
                      std::back_inserter(qualities));
  }
  add_plausible_ranges(sample, figures.questions);
  const answer_transfer transfer{sample};
  if (files) {
    transfer.write(files);
  }

  validity_scorecard card;
  std::vector<cell_sides> checked;
  std::vector<double> correlations;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (auto sides = cell_sides::of(cells[index], inference.seed)) {
      auto& score = card.cells.emplace_back(sides->score(sample));
      score.contenders[contender::attributes].correlation =
          predictors.attribute_count > 0 ? qualities[index].by_attributes : std::nullopt;
      transfer.score(cells[index], score);
      checked.push_back(std::move(*sides));
    }
    if (const auto correlation = qualities[index].by_everything) {
      correlations.push_back(*correlation);
    }
  }
  average_cells(card);
  judge_levels(checked, card);
  judge_ranking(checked, sample.panel(), card);
  judge_segments(checked, sample, card);
  card.real_people = std::ranges::count_if(sample.people(), &sampled_person::has_real_answers);
  card.prediction_correlation = median_of(std::move(correlations));
  card.has_unmatched_ids = sample.has_unmatched_ids();
  card.imbalances = predictors.imbalances(sample);
  figures.card = std::move(card);
}

}  // namespace understudy::panel
