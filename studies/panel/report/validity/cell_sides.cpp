#include "studies/panel/report/validity/cell_sides.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "core/seeded_rng.hpp"
#include "metrics/correction.hpp"

namespace understudy::panel {
namespace {

/// The least `unit_at`, as a share of the range.
constexpr double unit_share_min = 0.15;
/// A free number's distribution is compared over the real answers' fifths.
constexpr std::size_t number_bins = 5;
constexpr int uniform_steps = 100;

answer_list list_of(std::span<const scored_answer> answers) {
  answer_list list(answers.size());
  std::ranges::transform(answers, list.begin(), [](const scored_answer& answer) { return &answer; });
  return list;
}

/// It counts the spread within an answer that is a distribution, if `index` is of the answer's number.
double deviation_at(const answer_list& answers, const answer_cell& cell, std::size_t index) {
  const auto centre = mean_at(answers, index).mean();
  const bool is_number = index == cell.own_value() && cell.question().is_numeric();
  metrics::weighted_mean squares;
  for (const auto* answer : answers) {
    if (const auto value = answer->values[index]; metrics::is_present(value)) {
      squares.add(std::pow(value - centre, 2) + (is_number ? answer->variance : 0), answer->weight);
    }
  }
  return std::sqrt(std::max(squares.mean(), 0.0));
}

/// Answers that are spread evenly over what the question allows. A number with no range has none.
std::vector<scored_answer> uniform_answers(const answer_cell& cell) {
  const auto& question = cell.question();
  std::vector<numeric_answer> answers;
  if (question.has_options()) {
    const auto count = static_cast<double>(question.options.size());
    auto& even = answers.emplace_back();
    for (std::size_t option = 0; option < question.options.size(); ++option) {
      even.value = question.is(survey::question_type::multi) ? 0.5 : 1 / count;
      even.shares.emplace_back(option, even.value);
      even.ranks.push_back((count + 1) / 2);
    }
  } else if (question.min && question.max) {
    const auto steps = question.has_points() ? question.highest() - question.lowest() : uniform_steps;
    for (int step = 0; step <= steps; ++step) {
      answers.push_back(
          numeric_answer::of(question, *question.min + (*question.max - *question.min) * step / steps));
    }
  }
  std::vector<scored_answer> scored(answers.size());
  std::ranges::transform(answers, scored.begin(), [&](const numeric_answer& answer) {
    return scored_answer::of(std::nullopt, column_entry::of(answer, cell.measures(), 1));
  });
  return scored;
}

double total_variation_of_numbers(const answer_list& answers, const answer_list& real, std::size_t index) {
  std::vector<double> numbers(real.size());
  std::ranges::transform(real, numbers.begin(),
                         [&](const scored_answer* answer) { return answer->values[index]; });
  std::ranges::sort(numbers);
  std::vector<double> limits(number_bins - 1);
  for (std::size_t bin = 0; bin < limits.size(); ++bin) {
    limits[bin] = numbers[(bin + 1) * (numbers.size() - 1) / number_bins];
  }
  const auto binned = [&](const answer_list& list) {
    metrics::distribution weights;
    for (const auto* answer : list) {
      const auto bin = std::ranges::lower_bound(limits, answer->values[index]) - limits.begin();
      weights[static_cast<double>(bin)] += answer->weight;
    }
    return weights;
  };
  return 1 - metrics::overlap(binned(answers), binned(real));
}

/// For a multi it is the mean over its options, each taken as a question of its own.
double total_variation_of(const answer_list& answers, const answer_list& real, const answer_cell& cell) {
  const auto& question = cell.question();
  if (question.is(survey::question_type::number)) {
    return total_variation_of_numbers(answers, real, cell.own_value());
  }
  const auto count = question.has_points() ? question.points() : question.options.size();
  double sum = 0;
  for (std::size_t index = 0; index < count; ++index) {
    sum +=
        std::abs(mean_at(answers, index).mean() - mean_at(real, index).mean()) / cell.measures()[index].scale;
  }
  return sum / (question.is(survey::question_type::multi) ? static_cast<double>(count) : 2);
}

closeness closeness_of(const answer_list& answers, const answer_list& real, const cell_sides& sides) {
  const auto& cell = *sides.cell;
  if (mean_at(answers, cell.own_value()).count() == 0 || mean_at(real, cell.own_value()).count() == 0) {
    return {};
  }
  metrics::running_mean gap;
  for (const auto index : cell.key_values()) {
    if (const auto unit = sides.unit_at(index); unit > 0) {
      gap.add(std::abs(mean_at(answers, index).mean() - mean_at(real, index).mean()) / unit);
    }
  }
  closeness figures{report::mean_of(gap), total_variation_of(answers, real, cell)};
  if (const auto spread = deviation_at(real, cell, cell.own_value());
      spread > 0 && cell.question().is_numeric()) {
    figures.spread = deviation_at(answers, cell, cell.own_value()) / spread;
  }
  return figures;
}

}  // namespace

metrics::weighted_mean mean_at(const answer_list& answers, std::size_t index) {
  metrics::weighted_mean mean;
  for (const auto* answer : answers) {
    if (metrics::is_present(answer->values[index])) {
      mean.add(answer->values[index], answer->weight);
    }
  }
  return mean;
}

double squared_error_of(const metrics::weighted_mean& mean) {
  return mean.effective_count() > 1.5 ? std::pow(mean.standard_error(), 2)
                                      : std::numeric_limits<double>::infinity();
}

std::optional<cell_sides> cell_sides::of(const answer_cell& cell, std::uint64_t seed) {
  cell_sides sides{.cell = &cell, .baseline = list_of(cell.baseline)};
  std::unordered_map<std::optional<std::size_t>, const scored_answer*> by_person;
  for (const auto& answer : cell.simulated) {
    by_person[answer.person] = &answer;
  }
  for (const auto& answer : cell.real) {
    if (const auto twin = by_person.find(answer.person); twin != by_person.end()) {
      sides.real.push_back(&answer);
      sides.simulated.push_back(twin->second);
    }
  }
  // After a skip, those whom both sides asked may be an odd few.
  const bool is_skipped_by_some = cell.question().asked_if || cell.question().screeners_before > 0;
  sides.same_people = (is_skipped_by_some ? 0.9 : 0.5) * static_cast<double>(cell.real.size()) <=
                      static_cast<double>(sides.real.size());
  if (!sides.same_people) {
    sides.real = list_of(cell.real);
    sides.simulated = list_of(cell.simulated);
  }
  if (mean_at(sides.real, cell.own_value()).count() == 0 ||
      mean_at(sides.simulated, cell.own_value()).count() == 0) {
    return std::nullopt;
  }
  for (std::size_t count = 0;
       const auto index : seeded_rng{seed, {"halves"}}.permutation(sides.real.size())) {
    sides.halves.at(count++ % 2).push_back(sides.real[index]);
  }
  return sides;
}

double cell_sides::unit_at(std::size_t index) const {
  const auto deviation = deviation_at(real, *cell, index);
  const auto range = cell->range_of(index);
  const bool is_floored = range && (!cell->question().is(survey::question_type::number) || deviation == 0);
  return std::max(deviation, is_floored ? unit_share_min * (range->second - range->first) : 0);
}

std::optional<std::pair<double, double>> cell_sides::gap_at(std::size_t index) const {
  const auto unit = unit_at(index);
  if (unit == 0) {
    return std::nullopt;
  }
  const auto real_mean = mean_at(real, index);
  const auto simulated_mean = mean_at(simulated, index);
  metrics::weighted_mean differences;
  for (std::size_t person = 0; same_people && person < real.size(); ++person) {
    if (const auto gap = simulated[person]->values[index] - real[person]->values[index];
        metrics::is_present(gap)) {
      differences.add(gap, real[person]->weight);
    }
  }
  const auto noise = same_people ? squared_error_of(differences)
                                 : squared_error_of(real_mean) + squared_error_of(simulated_mean);
  return std::pair{(simulated_mean.mean() - real_mean.mean()) / unit, noise / (unit * unit)};
}

cell_score cell_sides::score(const answer_sample& sample) const {
  const auto own = cell->own_value();
  const auto real_mean = mean_at(real, own);
  cell_score result{{real_mean.count(), real_mean.mean(), mean_at(simulated, own).mean()},
                    cell->question().id,
                    cell->counter->concept_id(cell->concept_index),
                    same_people};
  const auto uniform = uniform_answers(*cell);
  result.contenders[contender::panel] = closeness_of(simulated, real, *this);
  result.contenders[contender::uniform] = closeness_of(list_of(uniform), real, *this);
  result.contenders[contender::no_persona] = closeness_of(baseline, real, *this);
  result.contenders[contender::halves] = closeness_of(halves[0], halves[1], *this);

  // A panel that gives everybody the same answer tells nobody apart, so it scores 0.
  metrics::running_mean correlation;
  for (const auto index : cell->key_values()) {
    const auto real_values = sample.by_person(cell->real, index);
    if (metrics::correlation(real_values, real_values)) {
      correlation.add(
          metrics::correlation(real_values, sample.by_person(cell->simulated, index)).value_or(0));
    }
  }
  result.contenders[contender::panel].correlation = report::mean_of(correlation);

  std::map<std::pair<std::size_t, std::size_t>, std::array<answer_list, 2>> groups;
  for (std::size_t side = 0; const auto* answers : {&real, &simulated}) {
    for (const auto* answer : real.front()->person ? *answers : answer_list{}) {
      for (std::size_t segment = 0; const auto group : sample.people()[answer->person.value()].groups) {
        groups[{segment++, group}].at(side).push_back(answer);
      }
    }
    ++side;
  }
  for (const auto& [key, lists] : groups) {
    const auto& segment = sample.panel().segments[key.first];
    const auto of_real = mean_at(lists[0], own);
    if (const auto of_panel = mean_at(lists[1], own); of_real.count() > 0 && of_panel.count() > 0) {
      result.groups.push_back({{of_real.count(), of_real.mean(), of_panel.mean()},
                               segment.column,
                               segment.groups.at(key.second)});
    }
  }
  return result;
}

}  // namespace understudy::panel
