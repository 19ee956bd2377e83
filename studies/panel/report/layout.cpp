#include "studies/panel/report/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t charted_rows_max = 40;
constexpr std::size_t option_columns_max = 8;

std::string base_text(const answer_summary& result) {
  return fmt::format("{}{}", result.n, result.effective_n < small_base_threshold ? "*" : "");
}

}  // namespace

std::string share_text(const report::share_estimate& value) {
  return report::with_interval(value.share, value.bounds, report::format_percent);
}

std::string stacked_chart(const stored_question& question, std::vector<report::stacked_bar> bars) {
  using enum survey::question_type;
  if (bars.empty() || bars.size() > charted_rows_max || question.is(multi) || question.is(text)) {
    return "";
  }
  for (auto& bar : bars) {
    std::ranges::transform(bar.counts, bar.counts.begin(),
                           [](double share) { return std::round(1000 * share) / 10; });
  }
  auto names = question.answer_names();
  std::ranges::transform(names, names.begin(), [](const std::string& name) { return abbreviate(name, 50); });
  return report::share_chart("answer to " + question.id, names, bars, question.has_points());
}

std::vector<report::table_row> result_layout::rows() const {
  std::vector<report::table_row> table(1);
  if (column_) {
    table.front().push_back(*column_);
  }
  if (question_.is_per_concept()) {
    table.front().emplace_back("concept");
  }
  if (question_.has_options() && (!column_ || question_.options.size() > option_columns_max)) {
    add_row_for_each_option(table);
    return table;
  }
  for (const auto& result : results_) {
    table.push_back(labels_of(result));
    for (const auto& [heading, cell] : cells_of(result)) {
      table.back().push_back(cell);
      if (table.size() == 2) {
        table.front().push_back(heading);
      }
    }
  }
  return table;
}

std::string result_layout::figure() const {
  std::vector<report::stacked_bar> bars;
  std::vector<report::chart_point> points;
  for (const auto& result : results_) {
    if (result.n == 0) {
      continue;
    }
    const auto group = result.group ? result.group->name : "";
    auto& bar = bars.emplace_back(
        report::stacked_bar{result.concept_id.value_or(group), result.concept_id ? group : ""});
    for (const auto& entry : result.distribution) {
      const auto share = entry.share.value_or(0);
      if (question_.is(survey::question_type::multi)) {
        points.push_back({question_.options[bar.counts.size()], share, entry.bounds.shown(), 0, 0,
                          join(labels_of(result), ", ")});
      }
      bar.counts.push_back(share);
    }
    if (question_.is(survey::question_type::number)) {
      points.push_back(
          {bar.label, result.mean.mean.value_or(0), result.mean.bounds.shown(), 0, 0, bar.group});
    }
  }
  return points.empty() || points.size() > charted_rows_max
             ? stacked_chart(question_, bars)
             : report::interval_chart(question_.id, points, std::nullopt);
}

report::table_row result_layout::labels_of(const answer_summary& result) const {
  report::table_row row;
  if (result.group) {
    row.push_back(result.group->name);
  }
  if (result.concept_id) {
    row.push_back(*result.concept_id);
  }
  return row;
}

report::headed_cells result_layout::cells_of(const answer_summary& result) const {
  report::headed_cells cells{{"n", base_text(result)}};
  if (question_.is_numeric()) {
    cells.emplace_back("mean",
                       report::with_interval(result.mean.mean, result.mean.bounds, report::format_mean));
  }
  if (result.top_two_box) {
    cells.emplace_back("top two", share_text(*result.top_two_box));
  }
  if (question_.is(survey::question_type::number)) {
    cells.emplace_back("quartiles", fmt::format("{}", fmt::join(result.quartiles, ", ")));
  }
  // A cross-tab with a top-two box has no room for every point.
  if (!column_ || !result.top_two_box) {
    const auto headings = question_.answer_names();
    for (std::size_t i = 0; i < result.distribution.size(); ++i) {
      const auto& entry = result.distribution[i];
      cells.emplace_back(headings.at(i),
                         question_.has_options() ? share_text(entry) : report::format_percent(entry.share));
    }
  }
  return cells;
}

void result_layout::add_row_for_each_option(std::vector<report::table_row>& table) const {
  const bool is_ranking = question_.is(survey::question_type::rank);
  table.front().insert(table.front().end(), {question_.across_concepts ? "concept" : "answer", "n",
                                             is_ranking ? "ranked first" : "share"});
  if (is_ranking) {
    table.front().emplace_back("mean rank");
  }
  for (const auto& result : results_) {
    for (std::size_t option = 0; const auto& entry : result.distribution) {
      auto& row = table.emplace_back(labels_of(result));
      row.insert(row.end(), {question_.options[option++], base_text(result), share_text(entry)});
      if (is_ranking) {
        row.push_back(report::format_mean(entry.mean_rank));
      }
    }
  }
}

}  // namespace understudy::panel
