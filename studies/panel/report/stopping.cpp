#include "studies/panel/report/stopping.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <memory>
#include <tuple>
#include <utility>

#include "studies/panel/report/page/tables.hpp"

namespace understudy::panel {
namespace {

constexpr enum_names<metrics::stop_reason, 3> stop_reason_names{{"leader", "margin", "whole_sample"}};

/// `interval_at` takes a significance.
template <class IntervalAt>
report::intervals intervals_by(double significance, const IntervalAt& interval_at) {
  return {interval_at(report::inference_settings{}.significance), interval_at(significance),
          1 - significance};
}

}  // namespace

std::optional<double> stopping_summary::saved() const {
  return reason ? std::optional{1 - static_cast<double>(units) / static_cast<double>(plan.units)}
                : std::nullopt;
}

void to_json(json& out, const stopping_summary& stopping) {
  const auto& design = stopping.plan.design;
  const bool has_leader = stopping.reason == metrics::stop_reason::leader;
  out = {{"question", stopping.question_id},
         {"reason", stopping.reason ? json(stop_reason_names[*stopping.reason]) : json()},
         {"leader", has_leader ? report::or_null(stopping.figures.front().concept_id) : json()},
         {"margin", stopping.looks.empty() ? json() : json(stopping.looks.back().margin)},
         {"respondents", stopping.people()},
         {"respondents_planned", design.people},
         {"units", stopping.units},
         {"units_planned", stopping.plan.units},
         {"saved", report::or_null(stopping.saved())},
         {"figures", json::array()},
         {"looks", json::array()}};
  for (const auto& figure : stopping.figures) {
    json entry{{"concept", report::or_null(figure.concept_id)},
               {"label", figure.row.label},
               {"kind", measure_kind_names[figure.row.kind]},
               {"n", figure.value.n},
               {"value", report::or_null(figure.value.mean)}};
    to_json(entry, figure.value.bounds);
    entry["ruled_out_at"] = report::or_null(figure.ruled_out_at);
    out["figures"].push_back(std::move(entry));
  }
  for (const auto& [people, margin, remaining] : stopping.looks) {
    out["looks"].push_back({{"respondents", people}, {"margin", margin}, {"remaining", remaining}});
  }
}

std::optional<stopping_reader> stopping_reader::read(const report::summary_sources& sources) {
  const auto plan = sources.input(stop_plan::name);
  if (plan.is_null()) {
    return std::nullopt;
  }
  stopping_reader reader{plan.get<stop_plan>(), sources.inference.seed};
  sources.for_each_row(looks_file, [&](const json& row) {
    reader.record_ = row.get<look_record>();
    reader.rule_.restore(reader.record_.rule);
    reader.looks_.push_back({reader.rule_.people(), reader.rule_.margin(), reader.rule_.remaining().size()});
  });
  return reader;
}

// Until it has stopped, anybody may still be asked.
void stopping_reader::restrict_to_interviewed(stored_panel& panel) const {
  if (rule_.reason()) {
    panel.everybody = record_.everybody;
    panel.asked_by_concept = record_.by_concept;
    if (!panel.cells.empty()) {
      panel.cells = record_.by_concept;
    }
  }
  if (std::ranges::all_of(record_.dropped_after, &std::string::empty)) {
    return;
  }
  std::vector<std::uint64_t> last_keys(record_.dropped_after.size());
  std::ranges::transform(record_.dropped_after, last_keys.begin(), [&](const std::string& user) {
    return user.empty() ? std::numeric_limits<std::uint64_t>::max()
                        : survey::respondent_list::sort_key(user, seed_);
  });
  panel.concepts_dropped_before = [last_keys, seed = seed_](std::string_view user) {
    const auto key = survey::respondent_list::sort_key(user, seed);
    std::vector<bool> are_dropped;
    std::ranges::transform(last_keys, std::back_inserter(are_dropped),
                           [&](std::uint64_t last) { return last < key; });
    return are_dropped;
  };
}

stopping_summary stopping_reader::summarise(const question_counter& counter,
                                            const stored_panel& panel) const {
  stopping_summary summary{plan_, counter.question().id, rule_.reason(), {}, looks_, record_.units};
  for (const auto candidate : rule_.ranking()) {
    const auto& sample = rule_.sample(candidate);
    const auto index = plan_.measures[candidate];
    auto& figure = summary.figures.emplace_back(stopping_summary::figure{
        plan_.are_concepts ? std::optional{panel.concepts.at(candidate).id} : std::nullopt,
        counter.measures().at(index),
        index,
        {},
        rule_.ruled_out_at(candidate)});
    figure.value.bounds.level = 1 - plan_.design.significance;
    if (sample.count() > 0) {
      figure.value = {
          sample.mean(),
          intervals_by(plan_.design.significance,
                       [&](double significance) { return rule_.interval(candidate, significance); }),
          sample.count()};
    }
  }
  return summary;
}

// Each is the rule's kind of interval, for the figure that the tables show.
void stopping_reader::revise_intervals(answer_summary& answers, const question_counter& counter,
                                       std::size_t about) const {
  auto net = answers.nets.begin();
  auto outside = answers.outside.begin();
  for (std::size_t index = 0; index < counter.measures().size(); ++index) {
    const auto& row = counter.measures()[index];
    const auto bounds_in = [&](double unit) {
      auto design = plan_.design;
      std::tie(design.lowest, design.highest) = row.range_in(counter.question()).value();
      design.margin = std::ranges::count(plan_.measures, index) > 0 ? design.margin : std::nullopt;
      return intervals_by(plan_.design.significance, [&](double significance) {
        const auto [low, high] = metrics::confidence_sequence{design}.interval(
            counter.total(about).mean_at(index), significance / static_cast<double>(plan_.measures.size()));
        return report::interval{low / unit, high / unit};
      });
    };
    if (row.kind == measure_kind::mean) {
      answers.mean.bounds = bounds_in(1);
    } else if (row.kind == measure_kind::nps && answers.nps) {
      answers.nps->bounds = bounds_in(1);
    } else if (row.kind == measure_kind::top_two && answers.top_two_box) {
      answers.top_two_box->bounds = bounds_in(1);
    } else if (row.kind == measure_kind::net || row.kind == measure_kind::outside) {
      (row.kind == measure_kind::net ? net++ : outside++)->bounds = bounds_in(1);
    } else if (row.kind == measure_kind::option || row.kind == measure_kind::amount) {
      auto& entry = answers.distribution.at(index);
      entry.bounds = bounds_in(row.scale);
      if (entry.amount) {
        entry.amount->bounds = bounds_in(1);
      }
    }
  }
}

std::vector<concept_test> stopping_reader::comparisons(const question_counter& counter,
                                                       const stored_panel& panel) const {
  // As in any comparison, a lower rank counts as higher.
  const bool is_negated = counter.measures().at(plan_.measures.front()).kind == measure_kind::mean_rank;
  const auto leader = rule_.ranking().front();
  std::vector<concept_test> tests;
  for (std::size_t first = 0; first < panel.concepts.size(); ++first) {
    for (auto second = first + 1; second < panel.concepts.size(); ++second) {
      if (panel.concepts.size() > all_paired_concepts_max && first > 0 && first != leader &&
          second != leader) {
        continue;
      }
      auto& test = tests.emplace_back(concept_test{panel.concepts[first].id, panel.concepts[second].id});
      const auto& [one, other, overlap] = rule_.samples(first, second);
      test.difference.bounds.level = 1 - plan_.design.significance;
      if (one.count() == 0 || other.count() == 0) {
        continue;
      }
      const auto interval_at = [&](double significance) {
        const auto [low, high] = rule_.difference_interval(first, second, significance);
        return is_negated ? report::interval{-high, -low} : report::interval{low, high};
      };
      test.difference = {is_negated ? other.mean() - one.mean() : one.mean() - other.mean(),
                         intervals_by(plan_.design.significance, interval_at),
                         one.count() + other.count() - overlap.count()};
      const auto [raw, corrected] = rule_.p_values(first, second);
      test.p = {{raw, corrected}, {raw, corrected}, std::nullopt, rule_.differ(first, second)};
    }
  }
  return tests;
}

// The rule tests one measure, so the other rows are left with no letters.
void stopping_reader::revise_letters(banner_table& by_concept) const {
  for (auto& row : by_concept.rows) {
    std::ranges::for_each(row.cells, [](auto& cell) { cell.beats.clear(); });
  }
  const auto is_tested = [&](std::size_t index) {
    const auto& column = by_concept.columns[index];
    return !column.letter.empty() && !is_small_base(column);
  };
  auto& cells = by_concept.rows.at(plan_.measures.front()).cells;
  for (std::size_t winner = 0; winner < cells.size(); ++winner) {
    for (std::size_t loser = 0; is_tested(winner) && loser < cells.size(); ++loser) {
      const auto [first, second] = std::minmax(winner, loser);
      if (winner != loser && is_tested(loser) && rule_.differ(first, second)) {
        const auto& samples = rule_.samples(first, second);
        if ((samples.first.mean() > samples.second.mean()) == (winner == first)) {
          cells[winner].beats.push_back(by_concept.columns[loser].letter);
        }
      }
    }
  }
}

void stopping_reader::revise(panel_figures& figures, const std::vector<question_counter>& counters,
                             const stored_panel& panel) const {
  const auto& counter = counters.at(plan_.question);
  auto& summary = figures.questions.at(plan_.question);
  figures.stopping = summary.stopping = std::make_shared<const stopping_summary>(summarise(counter, panel));
  for (std::size_t about = 0; about < summary.results.size(); ++about) {
    if (summary.results[about].n > 0) {
      revise_intervals(summary.results[about], counter, about);
    }
  }
  if (plan_.are_concepts) {
    summary.comparisons = comparisons(counter, panel);
  }
  if (summary.results.size() > 1) {
    revise_letters(summary.tables.front());
  }
}

}  // namespace understudy::panel
