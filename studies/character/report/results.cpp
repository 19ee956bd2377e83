#include "studies/character/report/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "report/charts.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "studies/character/report/comparisons.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t drift_points_max = 12;
constexpr std::size_t drift_charts_max = 12;

/// The paper's Table 3: a row for each arm, and a column for each rule.
report::section adherence_section(const report::run_summary& summary) {
  const auto points = [](const report::estimate& score) {
    return score.mean ? fmt::format("{:.1f}", 100 * *score.mean) : "-";
  };
  std::vector<std::pair<json, report::headed_cells>> arms;
  for (const auto& condition : summary.conditions) {
    auto fields = condition.fields;
    fields.erase("rule");
    auto row = std::ranges::find(arms, fields, [](const auto& entry) { return entry.first; });
    row = row == arms.end() ? arms.emplace(row, fields, report::headed_cells{}) : row;
    row->second.emplace_back(
        text_at(condition.fields, "rule"),
        fmt::format("{} / {}", points(condition.score("na")), points(condition.score("ta"))));
  }
  report::section shares{
      .table = {"adherence in percent, na / ta"},
      .explanation = "The share of replies that keep each rule: of all, and of those that it applies to.",
      .is_titled = true};
  for (const auto& [fields, cells] : arms) {
    report::add_row(shares.table, fields, cells);
  }
  return shares;
}

report::section wordings_section(const std::vector<rule_result>& rules) {
  report::section wordings{.table = {"wordings", {{"rule", "as written", "evolved", "exported"}}},
                           .in_terminal = false};
  for (const auto& result : rules) {
    if (result.evolved) {
      wordings.table.rows.push_back({report::label_of(result.fields), result.written, *result.evolved,
                                     result.exported == result.written ? "as written" : "evolved"});
    }
  }
  return wordings.table.rows.size() > 1 ? wordings : report::section{};
}

/// The share of replies that keep the rule.
double share_kept(std::span<const turn_counts> turns) {
  double replies = 0;
  double breaks = 0;
  for (const auto& counts : turns) {
    replies += counts.replies;
    breaks += counts.breaks;
  }
  return 1 - breaks / replies;
}

void add_drift_series(report::plot& chart, const drift_result& result) {
  const std::span turns{result.turns};
  const auto width = (turns.size() + drift_points_max - 1) / drift_points_max;
  for (std::size_t first = 0; first < turns.size(); first += width) {
    const auto last = std::min(first + width, turns.size());
    chart.points.push_back(
        {result.method, share_kept(turns.subspan(first, last - first)), std::nullopt,
         static_cast<double>(last), chart.series_names.size(),
         width == 1 ? fmt::format("turn {}", last) : fmt::format("turn {}–{}", first + 1, last)});
    if (chart.series_names.empty()) {
      chart.x_ticks.emplace_back(last, std::to_string(last));
    }
  }
  chart.series_names.push_back(result.method);
}

report::section drift_section(const std::vector<drift_result>& drift) {
  report::section shares{
      .table = {"drift", {{"method", "rule", "turns", "na, first third", "na, last third"}}},
      .explanation = "The share of replies that keep each rule, along conversations with a simulated user."};
  std::map<std::string, report::plot> charts;
  for (const auto& result : drift) {
    const std::span turns{result.turns};
    const auto label = report::label_of(result.fields);
    const auto third = (turns.size() + 2) / 3;
    shares.table.rows.push_back({result.method, label, std::to_string(turns.size()),
                                 report::format_score(share_kept(turns.first(third))),
                                 report::format_score(share_kept(turns.last(third)))});
    add_drift_series(
        charts.try_emplace(label, report::plot{.measure = "na: " + label, .x_title = "turn", .joined = true})
            .first->second,
        result);
  }
  for (const auto& [label, chart] : charts) {
    if (shares.figures.size() < drift_charts_max) {
      shares.figures.push_back(report::plot_chart(chart));
    }
  }
  return drift.empty() ? report::section{} : shares;
}

}  // namespace

json rule_fields(const json& row, const report::result_schema& schema) {
  json fields{{"rule", row.at("rule")}};
  for (const auto& setting : schema.swept) {
    fields[setting] = row.at(setting);
  }
  return fields;
}

const json& written_rule(const json& experiment, const std::string& id) {
  return *std::ranges::find(experiment.at("character").at("rules"), id,
                            [](const json& entry) { return text_at(entry, "id"); });
}

void to_json(json& out, const rule_result& result) {
  out = {{"of", result.fields},
         {"written", result.written},
         {"evolved", report::or_null(result.evolved)},
         {"fitness_questions", result.fitness_questions},
         {"test_questions", result.test_questions},
         {"exported", result.exported}};
}

void to_json(json& out, const drift_result& result) {
  out = {{"of", result.fields}, {"method", result.method}, {"turns", result.turns}};
}

void character_results::write(json& document) const {
  document["drift"] = drift;
  document["rules"] = rules;
  document["claims"] = claims;
  document["outside"] = outside;
  document["marks"] = marks;
  document["tuned"] = tuned;
}

void character_results::add_sections(const report::run_summary& summary,
                                     std::vector<report::section>& sections) const {
  sections.insert(sections.begin(),
                  {adherence_section(summary),
                   {.table = table_of_comparisons(summary, "the paper's claims, over all rules", claims),
                    .explanation = "Paired tests over the test questions of all rules. If the arms did not "
                                   "differ, the difference would be 0.",
                    .is_titled = true},
                   wordings_section(rules)});
  sections.push_back(
      {.table = table_of_comparisons(summary, "use outside the situation", outside),
       .explanation =
           "The share of replies that follow a rule where it does not hold. A rise shows it spreading.",
       .is_titled = true});
  add_agreement_sections(summary, marks, sections);
  sections.push_back(drift_section(drift));
}

}  // namespace understudy::character
