#include "studies/panel/report/validity/corrector.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace understudy::panel {
namespace {

using corrected_values = std::vector<std::optional<metrics::corrected_mean>>;

/// Each share is corrected on its own. This keeps them within their range, makes those of one answer add up
/// to 1, and makes each net their sum.
void make_coherent(const answer_cell& cell, corrected_values& values) {
  const auto& question = cell.question();
  const auto& measures = cell.measures();
  std::map<double, double> shares;
  double total = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto range = cell.range_of(index);
    if (auto& value = values[index]; value && range) {
      value->mean = std::clamp(value->mean, range->first, range->second);
      if (index < measures.size() &&
          (measures[index].kind == measure_kind::option || measures[index].kind == measure_kind::amount)) {
        total += shares[measures[index].keys.front()] = value->mean / measures[index].scale;
      }
    }
  }
  if (total == 0 || question.is(survey::question_type::multi)) {
    return;
  }
  numeric_answer mixture{.shares = {shares.begin(), shares.end()}};
  std::ranges::for_each(mixture.shares, [&](auto& entry) { entry.second /= total; });
  for (std::size_t index = 0; index < measures.size(); ++index) {
    const auto kind = measures[index].kind;
    if (auto& value = values[index]; value && kind != measure_kind::outside && kind != measure_kind::mean &&
                                     kind != measure_kind::mean_rank) {
      value->mean = measures[index].value_in(mixture).value();
    }
  }
}

report::share_estimate as_share(const report::estimate& value) {
  return {value.mean, value.bounds};
}

/// The columns must outlive the group. Only columns that share people need their influences.
column_group corrected_columns(const std::string& heading,
                               const std::vector<std::pair<std::string, const corrected_values*>>& columns) {
  column_group group{.has_letters = columns.size() <= overlapping_columns_max};
  group.columns.reserve(columns.size());
  for (const auto& [label, values] : columns) {
    auto& column = group.columns.emplace_back(banner_table::column{heading, label});
    for (const auto& value : *values) {
      column.answered = std::max(column.answered, value ? value->real_count : 0);
    }
    if (const auto own = values->empty() ? std::nullopt : values->back()) {
      column.n = own->real_count;
      column.effective_n = own->worth;
    }
  }
  group.value_at = [columns](std::size_t column, std::size_t index) {
    const auto& values = *columns[column].second;
    return values.empty() || !values[index] ? std::nullopt : std::optional{values[index].value().mean};
  };
  group.p_value = [columns](std::size_t first, std::size_t second, std::size_t index) {
    return compare_corrected(columns[first].second->at(index).value(),
                             columns[second].second->at(index).value())
        .p_value;
  };
  return group;
}

}  // namespace

corrector::corrector(const answer_sample& sample, const sample_predictors& predictors,
                     report::inference_settings inference)
    : sample_{sample},
      inference_{inference},
      from_everything_{predictors.table, predictors.table.size()},
      from_attributes_{predictors.table, predictors.attribute_count} {}

// Who would really be asked a question that some skip is known only of those who gave real answers. So they
// all count as labelled there, and those who skipped it as outside its base.
metrics::real_sample corrector::sample_of(const answer_cell& cell) const {
  const auto& people = sample_.people();
  const bool is_skipped_by_some = cell.question().asked_if || cell.question().screeners_before > 0;
  std::vector<char> has_answered(people.size());
  std::vector<char> is_simulated(people.size());
  for (const auto& [answers, marks] :
       {std::pair{&cell.real, &has_answered}, {&cell.simulated, &is_simulated}}) {
    for (const auto& answer : *answers) {
      if (answer.person) {
        (*marks)[*answer.person] = 1;
      }
    }
  }
  // If the real people answered about the concept that they were dealt, or a file has answers only for those
  // who were asked, the people without a simulated answer are another set.
  const bool is_dealt =
      !sample_.panel().cells.empty() && cell.question().is_per_concept() &&
      std::ranges::count_if(
          cell.real, [&](const scored_answer& answer) { return is_simulated[answer.person.value()] != 0; }) *
              10 >=
          std::ssize(cell.real) * 8;
  const bool includes_all = is_skipped_by_some || !(is_dealt || sample_.panel().is_imported);
  metrics::real_sample sample;
  for (std::size_t person = 0; person < people.size(); ++person) {
    if (is_skipped_by_some ? people[person].has_real_answers : has_answered[person] != 0) {
      sample.labelled.push_back(person);
    } else if (includes_all || is_simulated[person] != 0) {
      sample.unlabelled.push_back(person);
    }
  }
  return sample;
}

corrector::corrected_cell corrector::correct_cell(const answer_cell& cell) {
  if (cell.real.empty() || !cell.real.front().person) {
    return {};
  }
  const auto everybody = sample_of(cell);
  std::map<std::pair<std::size_t, std::size_t>, metrics::real_sample> groups;
  for (const auto side : {&metrics::real_sample::labelled, &metrics::real_sample::unlabelled}) {
    for (const auto person : everybody.*side) {
      for (std::size_t segment = 0; const auto group : sample_.people()[person].groups) {
        (groups[{segment++, group}].*side).push_back(person);
      }
    }
  }

  corrected_cell result;
  const auto keys = cell.key_values();
  metrics::running_mean by_everything;
  metrics::running_mean by_attributes;
  for (std::size_t index = 0; index <= cell.own_value(); ++index) {
    const auto real = sample_.by_person(cell.real, index);
    const auto predicted =
        from_everything_.predict(real, sample_.by_person(cell.simulated, index), everybody);
    result.total.push_back(correct_mean(real, predicted, sample_.weights(), everybody));
    for (const auto& [key, members] : groups) {
      if (auto& value =
              result.groups[key].emplace_back(correct_mean(real, predicted, sample_.weights(), members))) {
        value->influences = std::vector<double>{};
      }
    }
    const bool is_key = std::ranges::count(keys, index) > 0;
    const auto without_model = is_key || index == cell.own_value()
                                   ? from_attributes_.predict(real, {}, everybody)
                                   : std::vector<double>{};
    if (is_key && !predicted.empty()) {
      by_everything.add(metrics::correlation(real, predicted).value_or(0));
      by_attributes.add(metrics::correlation(real, without_model).value_or(0));
    }
    if (index == cell.own_value()) {
      result.worth_without_model = correct_mean(real, without_model, sample_.weights(), everybody)
                                       .value_or(metrics::corrected_mean{})
                                       .worth;
    }
  }
  result.quality = {report::mean_of(by_everything), report::mean_of(by_attributes)};
  make_coherent(cell, result.total);
  std::ranges::for_each(result.groups, [&](auto& group) { make_coherent(cell, group.second); });
  return result;
}

answer_summary corrector::summarise(const answer_cell& cell, const corrected_values& values) const {
  answer_summary summary{.concept_id = cell.counter->concept_id(cell.concept_index)};
  if (values.empty() || !values.back()) {
    return summary;
  }
  summary.n = values.back().value().real_count;
  summary.effective_n = values.back().value().worth;
  for (std::size_t index = 0; const auto& [kind, label, keys, scale] : cell.measures()) {
    const auto figure =
        report::estimate::of(values[index].value().estimate(cell.range_of(index), inference_.level()));
    switch (kind) {
      case measure_kind::option:
        summary.distribution.push_back({as_share(figure)});
        break;
      case measure_kind::amount:
        summary.distribution.push_back({{figure.mean.value() / scale}, std::nullopt, figure});
        break;
      case measure_kind::mean_rank:
        summary.distribution.at(static_cast<std::size_t>(keys.front())).mean_rank = figure.mean;
        break;
      case measure_kind::net:
      case measure_kind::outside:
        (kind == measure_kind::net ? summary.nets : summary.outside).push_back({as_share(figure), label});
        break;
      case measure_kind::top_two:
        summary.top_two_box = as_share(figure);
        break;
      case measure_kind::nps:
        summary.nps = figure;
        break;
      case measure_kind::mean:
        summary.mean = figure;
        break;
      case measure_kind::bottom_two:
        break;
    }
    ++index;
  }
  return summary;
}

std::vector<concept_test> corrector::concept_tests(std::span<const answer_cell> cells,
                                                   std::span<const corrected_cell> corrected,
                                                   std::vector<concept_test> tests) const {
  const auto& question = cells.front().question();
  // A ranking of the concepts compares their mean ranks, negated so that higher is better.
  const bool compares_ranks = question.across_concepts && question.is(survey::question_type::rank);
  const auto figure_of = [&](const std::string& id) -> const metrics::corrected_mean* {
    const auto index = sample_.panel().concept_index_of(id);
    const auto& values = corrected[question.across_concepts ? 0 : index].total;
    if (values.empty()) {
      return nullptr;
    }
    const auto& value = question.across_concepts
                            ? values[index + (compares_ranks ? question.options.size() : 0)]
                            : values.back();
    return value ? &*value : nullptr;
  };
  std::vector<report::p_values*> family;
  for (auto& test : tests) {
    const auto* first = figure_of(compares_ranks ? test.against : test.concept_id);
    const auto* second = figure_of(compares_ranks ? test.concept_id : test.against);
    test = {test.concept_id, test.against};
    if (first != nullptr && second != nullptr) {
      // A sum is compared by its shares, as the simulated answers are.
      const auto scale = question.across_concepts ? cells.front().measures().front().scale : 1;
      const auto result =
          compare_corrected(first->divided_by(scale), second->divided_by(scale), inference_.level());
      test.difference = report::estimate::of(result.difference);
      test.p = {{result.p_value}, {result.p_value}};
      family.push_back(&test.p);
    }
  }
  report::apply_holm_correction(family, inference_.significance);
  return tests;
}

std::vector<banner_table> corrector::tables(std::span<const answer_cell> cells,
                                            std::span<const corrected_cell> corrected) const {
  static const corrected_values none;
  using columns = std::vector<std::pair<std::string, const corrected_values*>>;
  const auto& measures = cells.front().measures();
  std::vector<banner_table> all;
  columns concepts;
  for (std::size_t index = 0; cells.size() > 1 && index < cells.size(); ++index) {
    concepts.emplace_back(sample_.panel().concepts[index].id, &corrected[index].total);
  }
  if (!concepts.empty()) {
    all.push_back(make_banner_table(banner_table::layout::concepts, std::nullopt, measures,
                                    std::vector{corrected_columns("Concept", concepts)},
                                    inference_.significance));
  }
  for (std::size_t index = 0; index < cells.size(); ++index) {
    std::vector banner{corrected_columns("", {{"Total", &corrected[index].total}})};
    for (const auto& segment : sample_.panel().segments) {
      // A group by a simulated answer is no group of real people. Such segments come last.
      if (segment.question_text) {
        break;
      }
      columns groups;
      for (const auto& label : segment.groups) {
        const auto values = corrected[index].groups.find({banner.size() - 1, groups.size()});
        groups.emplace_back(label, values == corrected[index].groups.end() ? &none : &values->second);
      }
      banner.push_back(corrected_columns(segment.column, groups));
    }
    all.push_back(make_banner_table(banner_table::layout::segments, cells[index].counter->concept_id(index),
                                    measures, banner, inference_.significance));
  }
  return all;
}

std::vector<prediction_quality> corrector::correct(std::span<const answer_cell> cells,
                                                   question_summary& figures) {
  std::vector<corrected_cell> corrected(cells.size());
  std::ranges::transform(cells, corrected.begin(),
                         [&](const answer_cell& cell) { return correct_cell(cell); });
  std::vector<prediction_quality> qualities(cells.size());
  std::ranges::transform(corrected, qualities.begin(), &corrected_cell::quality);
  if (std::ranges::all_of(corrected, [](const corrected_cell& cell) { return cell.total.empty(); })) {
    return qualities;
  }

  question_summary summary{.question = figures.question,
                           .comparisons = concept_tests(cells, corrected, figures.comparisons),
                           .tables = tables(cells, corrected)};
  for (std::size_t index = 0; index < cells.size(); ++index) {
    summary.results.emplace_back(summarise(cells[index], corrected[index].total)).effective_n_without_model =
        corrected[index].worth_without_model;
  }
  const auto& panel = sample_.panel();
  for (const auto& simulated : figures.segments) {
    const auto index = panel.concept_index_of(simulated.concept_id);
    const auto segment =
        std::ranges::find(panel.segments, simulated.group.value().column, &stored_segment::column);
    const auto group = std::ranges::find(segment->groups, simulated.group.value().name);
    const auto values =
        corrected[index].groups.find({segment - panel.segments.begin(), group - segment->groups.begin()});
    summary.segments
        .emplace_back(summarise(
            cells[index], values == corrected[index].groups.end() ? corrected_values{} : values->second))
        .group = simulated.group;
  }
  figures.corrected = std::make_shared<const question_summary>(std::move(summary));
  return qualities;
}

}  // namespace understudy::panel
