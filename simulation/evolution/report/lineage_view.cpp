#include "simulation/evolution/report/lineage_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <span>

#include "core/text.hpp"
#include "report/charts.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "report/study_report.hpp"

namespace understudy::evolution {
namespace {

constexpr std::size_t populations_shown_max = 12;
constexpr std::size_t diffed_bytes_max = 16'000;
constexpr std::size_t generation_ticks_max = 8;

/// The scores of a population against `x_of` each point of its curve.
std::string curve_figure(const population_summary& summary, const std::string& x_title,
                         double (*x_of)(const curve_point&)) {
  const auto& curve = summary.curve;
  report::plot chart{.measure = summary.metric, .x_title = x_title, .joined = true};
  const auto add_series = [&](const std::string& name,
                              const std::function<std::optional<double>(const curve_point&)>& score_at) {
    const auto before = chart.points.size();
    for (const auto& point : curve) {
      if (const auto score = score_at(point)) {
        chart.points.push_back({name, *score, std::nullopt, x_of(point), chart.series_names.size(),
                                fmt::format("generation {}", point.generation)});
      }
    }
    if (chart.points.size() > before) {
      chart.series_names.push_back(name);
    }
  };
  add_series("best so far", &curve_point::best);
  add_series("baseline", [&](const curve_point& point) {
    const bool is_end = &point == &curve.front() || &point == &curve.back();
    return is_end && summary.baseline ? summary.baseline->score : std::nullopt;
  });
  if (x_title == "generation") {
    add_series("each generation", &curve_point::validation);
    add_series("in training", &curve_point::train);
    for (std::size_t i = 0; curve.size() <= generation_ticks_max && i < curve.size(); ++i) {
      chart.x_ticks.emplace_back(i, std::to_string(i));
    }
  }
  return report::plot_chart(chart);
}

json page_values_of(const population_summary& summary) {
  json values{{"label", report::label_of(summary.fields)},
              {"prompt", report::or_null(summary.best_prompt())},
              {"has_steps", summary.ancestry.size() > 1}};
  if (summary.curve.size() > 1) {
    values["figures"] = {
        curve_figure(summary, "generation",
                     [](const curve_point& point) { return static_cast<double>(point.generation); }),
        summary.curve.back().cost.cost_usd > 0
            ? curve_figure(summary, "US dollars so far",
                           [](const curve_point& point) { return point.cost.cost_usd; })
            : curve_figure(summary, "tokens so far",
                           [](const curve_point& point) { return static_cast<double>(point.cost.tokens); })};
  }
  std::optional<std::string> before;
  for (const auto& ancestor : summary.ancestry) {
    const auto prompt = abbreviate(ancestor.prompt, diffed_bytes_max);
    values["steps"].push_back(
        {{"heading",
          fmt::format("{}: {}{}{}. {} {}, {}", ancestor.id, ancestor.made_by,
                      ancestor.parents.empty() ? "" : " of ", join(ancestor.parents, " and "), summary.metric,
                      report::format_score(ancestor.score), counted(ancestor.lines, "line"))},
         {"pieces", sentence_diff(before.value_or(prompt), prompt)}});
    before = prompt;
  }
  return values;
}

}  // namespace

std::vector<diff_piece> sentence_diff(std::string_view before, std::string_view after) {
  const auto old_sentences = sentences_of(before);
  const auto new_sentences = sentences_of(after);
  const auto are_same = [&](std::size_t i, std::size_t j) {
    return trim(old_sentences[i]) == trim(new_sentences[j]);
  };
  // The length of the longest common subsequence of each pair of suffixes.
  std::vector common(old_sentences.size() + 1, std::vector<int>(new_sentences.size() + 1));
  for (auto i = old_sentences.size(); i-- > 0;) {
    for (auto j = new_sentences.size(); j-- > 0;) {
      common[i][j] = are_same(i, j) ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }

  std::vector<diff_piece> pieces;
  for (std::size_t i = 0, j = 0; i < old_sentences.size() || j < new_sentences.size();) {
    const bool are_both_left = i < old_sentences.size() && j < new_sentences.size();
    const bool is_kept = are_both_left && are_same(i, j);
    const bool is_removed =
        !is_kept && (are_both_left ? common[i + 1][j] >= common[i][j + 1] : i < old_sentences.size());
    pieces.push_back(
        {std::string{is_removed ? old_sentences[i] : new_sentences[j]}, is_removed, !is_kept && !is_removed});
    i += is_kept || is_removed ? 1 : 0;
    j += is_removed ? 0 : 1;
  }
  return pieces;
}

void lineage_part::add_sections(const report::run_summary& /*summary*/,
                                std::vector<report::section>& sections) const {
  report::result_table table{"evolution"};
  for (const auto& summary : populations) {
    if (!summary.best_score()) {
      continue;
    }
    const auto counts = summary.status_counts | std::views::values;
    report::add_row(
        table, summary.fields,
        {{"generations", std::to_string(summary.curve.back().generation)},
         {"candidates", std::to_string(std::accumulate(counts.begin(), counts.end(), std::size_t{0}))},
         {"kept", std::to_string(summary.count_of(candidate_status::kept))},
         {"calls", std::to_string(summary.curve.back().cost.calls)},
         {"first", report::format_score(summary.ancestry.at(0).score)},
         {"best", fmt::format("{} (candidate {})", report::format_score(summary.best_score()),
                              summary.best.value().id)}});
    table.note = fmt::format("First and best are the {} scores that selection measured.", summary.metric);
  }
  sections.insert(sections.begin(), report::section{std::move(table)});
}

void lineage_part::add_page_values(json& values) const {
  for (std::size_t i = 0; i < std::min(populations.size(), populations_shown_max); ++i) {
    values["courses"].push_back(page_values_of(populations[i]));
  }
}

std::span<const population_summary> populations_in(const report::run_summary& summary) {
  const auto* part = dynamic_cast<const lineage_part*>(summary.evolution.get());
  return part == nullptr ? std::span<const population_summary>{} : part->populations;
}

}  // namespace understudy::evolution
