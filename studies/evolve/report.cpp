#include "studies/evolve/report.hpp"

#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "simulation/evolution/report/lineage_view.hpp"
#include "simulation/evolution/report/verdict.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/messages_file.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t label_bytes_max = 60;

json with_method(const char* method, const evolution::population_summary& population) {
  json fields{{"method", method}};
  fields.update(population.fields);
  return fields;
}

std::string short_label(const evolution::population_summary& population) {
  return abbreviate(report::label_of(population.fields), label_bytes_max);
}

/// Tests each pair's first condition against its second, on the first metric. Pairs that share no row yet are
/// left out.
std::vector<report::paired_test> test_pairs(const report::summary_sources& sources,
                                            const std::vector<std::pair<json, json>>& pairs) {
  const auto& metric = sources.schema.metrics.front();
  std::vector<std::array<std::vector<report::person_score>, 2>> scores(pairs.size());
  const auto add_row = [&](const json& row) {
    const auto& score = member(member(row, "scores"), metric);
    const std::uint32_t number = row.at("row");
    for (std::size_t i = 0; score.is_number() && i < pairs.size(); ++i) {
      if (const bool is_first = report::has_fields(row, pairs[i].first);
          is_first || report::has_fields(row, pairs[i].second)) {
        scores[i].at(is_first ? 0 : 1).push_back({number, number, score});
      }
    }
  };
  if (!pairs.empty()) {
    sources.for_each_row("", add_row);
    sources.for_each_row(comparison_file, add_row);
  }
  std::vector<report::paired_test> tests;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    auto test = report::compare(scores[i][0], scores[i][1],
                                std::ranges::count(sources.schema.binary, metric) > 0, sources.inference);
    test.metric = metric;
    std::tie(test.condition, test.against) = pairs[i];
    if (test.difference.n > 0) {
      tests.push_back(std::move(test));
    }
  }
  return tests;
}

/// "beats RIVAL: ...", to follow the name of the test's condition.
std::string verdict_on(const report::paired_test& test, const std::string& rival,
                       const report::run_summary& summary) {
  const bool is_ahead =
      (test.outcome() == report::test_outcome::higher) != summary.is_lower_better(test.metric);
  const auto* const verb = is_ahead ? "beats" : "is worse than";
  return fmt::format("{} {}: {} against {} on {}, a difference of {} ({} {}, {}).{}",
                     test.p.significant ? verb : "is not significantly different from", rival,
                     report::format_score(test.mean), report::format_score(test.against_mean),
                     counted(test.difference.n, "row"), report::format_score(test.difference.mean),
                     summary.interval_name(), report::format_interval(test.difference.bounds.shown()),
                     report::format_p(test.p.two_sided.holm, "p "),
                     report::why_interval_differs(test.p, test.difference.bounds, summary.significance));
}

/// The paper's Table 2.
report::result_table table_of_generations(const report::run_summary& summary) {
  const auto cell = [](std::optional<double> score, std::size_t lines) {
    return score ? fmt::format("{} ({})", report::format_score(score), lines) : "-";
  };
  report::table_row headings{"generation"};
  std::map<std::size_t, std::map<std::size_t, std::string>> cells;
  std::set<std::pair<std::string, std::string>> baselines;
  const auto populations = evolution::populations_in(summary);
  for (const auto& population : populations) {
    if (const auto& baseline = population.baseline;
        baseline && baselines.emplace(baseline->model, baseline->prompt).second) {
      cells[0][headings.size()] = cell(baseline->score, split(baseline->prompt, '\n').size());
      headings.push_back(baseline->model);
    }
  }
  for (const auto& population : populations) {
    for (const auto& point : population.curve) {
      cells[point.generation][headings.size()] = cell(point.validation, point.lines);
    }
    headings.push_back(population.fields.empty() ? text_at(summary.run.experiment, "model")
                                                 : short_label(population));
  }
  report::result_table table{
      "generations",
      {headings},
      fmt::format("The {} score of each generation's best prompt in selection, and in brackets its lines.",
                  populations.front().metric)};
  for (const auto& [generation, by_column] : cells) {
    auto& row = table.rows.emplace_back(headings.size(), "-");
    row.front() = std::to_string(generation);
    for (const auto& [column, text] : by_column) {
      row[column] = text;
    }
  }
  return table;
}

/// summary.json's `evolve`.
struct evolve_part final : report::summary_part {
  /// For each point of a sweep.
  std::vector<report::paired_test> against_baseline;
  /// Of the best applied prompt against the next best.
  std::optional<report::paired_test> against_next;

  void write(json& document) const override {
    document["evolve"] = {{"against_baseline", against_baseline},
                          {"against_next", report::or_null(against_next)}};
  }

  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override {
    const auto* leader = evolution::leading_population(summary);
    if (leader != nullptr && leader->best_score()) {
      sections.insert(sections.begin(),
                      {.table = table_of_generations(summary), .in_terminal = leader->baseline.has_value()});
    }
    report::result_table table{"against the baseline", {}, "Each row is a paired test on the test rows."};
    for (const auto& test : against_baseline) {
      report::add_row(table, test.condition,
                      {{test.metric, report::format_score(test.mean)},
                       {"baseline", report::format_score(test.against_mean)},
                       {"difference", report::format_score(test.difference.mean)},
                       {summary.interval_name(), report::format_interval(test.difference.bounds.shown())},
                       {"p", report::format_p(test.p.two_sided.holm)}});
    }
    sections.push_back({.table = std::move(table), .is_titled = true});
  }
};

/// The paper's claim: that an evolved prompt lifts a cheaper model above a stronger one.
std::vector<report::paired_test> test_against_baseline(const report::summary_sources& sources,
                                                       const char* method, report::run_summary& summary) {
  std::vector<std::pair<json, json>> pairs;
  for (const auto& population : evolution::populations_in(summary)) {
    if (population.baseline) {
      pairs.emplace_back(with_method(method, population), with_method("baseline", population));
    }
  }
  auto tests = test_pairs(sources, pairs);
  report::correct_family(tests, summary.significance);
  const auto& leader = *evolution::leading_population(summary);
  if (const auto test =
          std::ranges::find(tests, with_method(method, leader), &report::paired_test::condition);
      test != tests.end()) {
    const auto model = text_at(leader.fields.contains("model") ? leader.fields : sources.experiment, "model");
    summary.finding +=
        fmt::format(" With {}, {} {}", leader.best_score() ? "the winner" : "this prompt", model,
                    verdict_on(*test, leader.baseline.value().model + " with its first prompt", summary));
  }
  return tests;
}

/// The two are chosen by their scores, so the p-value is corrected for every pair that might have been.
std::optional<report::paired_test> test_against_next(const report::summary_sources& sources,
                                                     report::run_summary& summary) {
  const auto populations = evolution::populations_in(summary);
  const auto& leader = *evolution::leading_population(summary);
  const auto* next = evolution::leading_population(summary, &leader);
  if (next == nullptr) {
    return std::nullopt;
  }
  auto tests = test_pairs(sources, {{with_method(evolution::applied_method, leader),
                                     with_method(evolution::applied_method, *next)}});
  if (tests.empty()) {
    return std::nullopt;
  }
  auto& test = tests.front();
  std::vector family(populations.size() * (populations.size() - 1) / 2, test.p);
  std::vector<report::p_values*> members(family.size());
  std::ranges::transform(family, members.begin(), [](auto& p) { return &p; });
  report::apply_holm_correction(members, summary.significance);
  test.p = family.front();
  summary.finding =
      fmt::format("On {}, {} scored best of the {}. It {}", test.metric, short_label(leader),
                  populations.size(), verdict_on(test, "the next, " + short_label(*next), summary));
  return test;
}

std::shared_ptr<const report::summary_part> summarise_search(const report::summary_sources& sources,
                                                             report::run_summary& summary) {
  const auto part = std::make_shared<evolve_part>();
  if (evolution::leading_population(summary) != nullptr && !sources.schema.metrics.empty()) {
    const bool only_applies = text_at(sources.schema.control, "method") == evolution::applied_method;
    if (only_applies) {
      part->against_next = test_against_next(sources, summary);
    }
    part->against_baseline =
        test_against_baseline(sources, only_applies ? evolution::applied_method : "winner", summary);
  }
  if (sources.files) {
    export_messages(sources, summary);
  }
  return part;
}

}  // namespace

report::study_report define_report() {
  return {
      .summarise = summarise_search,
      .glossary = {
          {"kendall",
           "How far the chosen options and their order are from the right ones, from 0 to 1. It barely "
           "punishes a list cut short."},
          {"lcs",
           "The share of the longer list, the chosen or the right one, that the two have in the same order."},
          {"exact", "The share of answers that are exactly right."},
          {"f1",
           "How many of the chosen options and the right ones are the same, in any order, from 0 to 1."},
          {"number", "The share of answers that are the right number."},
          {"judge", "A model's mark by the rubric, from 0 to 1. These scores are model-labelled."},
          {"command", "The mark that your program gave, from 0 to 1."}}};
}

}  // namespace understudy::evolve
