#include "studies/panel/report/page/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {
namespace {

using report::figure_table;
using row_style = figure_table::row::style;

constexpr std::size_t option_rows_max = 30;
constexpr std::size_t banner_columns_max = 60;
constexpr std::size_t barred_columns_max = 6;
constexpr std::size_t stacked_parts_max = 11;
/// The upper half of the grades are one hue, which suits options that are neither good nor bad.
constexpr std::size_t neutral_grades = 6;
constexpr std::size_t columns_beside_chart_max = 12;

bool is_answer_row(const measure& row) {
  return row.kind == measure_kind::option || row.kind == measure_kind::amount;
}

bool is_ranking_table(const banner_table& banner) {
  return std::ranges::count(banner.rows, measure_kind::mean_rank, &measure::kind) > 0;
}

figure_table::cell base_cell(const banner_table::column& column) {
  const auto* const kind = column.basis == figure_basis::corrected ? " real" : " simulated";
  return {fmt::format("{}{}{}", column.n, column.basis ? kind : "", is_small_base(column) ? "*" : "")};
}

/// Adds the line below the figures that it belongs to, unless it has only its label.
void add_ends_row(figure_table& table, std::vector<figure_table::cell> cells) {
  if (std::ranges::any_of(cells.begin() + 1, cells.end(),
                          [](const auto& cell) { return !cell.text.empty(); })) {
    table.rows.push_back({std::move(cells), row_style::quiet});
  }
}

std::string ends_label(std::span<const banner_table::column> columns) {
  const auto has = [&](figure_basis basis) {
    return std::ranges::any_of(columns, [&](const auto& column) { return column.basis == basis; });
  };
  if (!has(figure_basis::ranged)) {
    return "  interval";
  }
  return has(figure_basis::corrected) ? "  interval, or plausible range if simulated" : "  plausible range";
}

/// The rows that get bars are the answers, or the mean if it stands alone.
bool gets_bars(const banner_table& banner, const measure& row) {
  return is_answer_row(row) || (row.kind == measure_kind::mean && !is_answer_row(banner.rows.front()));
}

double longest_bar(const banner_table& banner) {
  double longest = 0;
  for (const auto& row : banner.rows) {
    for (const auto& cell : row.cells) {
      longest = std::max(longest, gets_bars(banner, row) ? cell.value.value_or(0) : 0);
    }
  }
  return longest;
}

/// `longest` is the value of a full bar, or 0 for no bars.
figure_table::row measure_row(const banner_table& banner, const banner_table::row& row, std::size_t columns,
                              double longest) {
  const bool is_plain = gets_bars(banner, row) || row.kind == measure_kind::mean_rank;
  figure_table::row line{{{measure_label(row, is_ranking_table(banner))}},
                         is_plain ? row_style::plain : row_style::strong};
  if (row.kind == measure_kind::outside) {
    line.cells.front().text += " (not in the base)";
    line.shown_as = row_style::quiet;
  }
  for (std::size_t column = 0; column < columns; ++column) {
    auto& cell = line.cells.emplace_back(figure_cell(row, column));
    if (const auto& value = row.cells[column].value; value && longest > 0 && gets_bars(banner, row)) {
      cell.bar = value.value() / longest;
    }
  }
  return line;
}

/// Indices of a banner's rows.
struct chart_measures {
  /// The lowest first.
  std::vector<std::size_t> stacked;
  std::vector<std::size_t> beside;
  /// The colours of the first and the last stacked part.
  double first_grade = 0;
  double last_grade = 1;
};

chart_measures choose_chart_measures(const stored_question& question, const banner_table& banner,
                                     bool has_summaries) {
  const auto& rows = banner.rows;
  const auto nps =
      static_cast<std::size_t>(std::ranges::find(rows, measure_kind::nps, &measure::kind) - rows.begin());
  const bool can_stack = question.has_points() || (question.is(survey::question_type::choice) &&
                                                   question.options.size() <= stacked_parts_max);
  chart_measures measures;
  if (!question.has_points() && question.options.size() <= neutral_grades) {
    measures.first_grade = 1;
    measures.last_grade = 0.5;
  }
  if (nps < rows.size()) {
    // The promoters, passives and detractors come just before the score.
    measures.stacked = {nps - 1, nps - 2, nps - 3};
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto kind = rows[index].kind;
    if (kind == measure_kind::option && nps == rows.size()) {
      (can_stack ? measures.stacked : measures.beside).push_back(index);
    } else if (kind == measure_kind::outside ||
               (has_summaries && kind != measure_kind::option && kind != measure_kind::bottom_two &&
                std::ranges::count(measures.stacked, index) == 0)) {
      measures.beside.push_back(index);
    }
  }
  measures.beside.resize(std::min(measures.beside.size(), columns_beside_chart_max));
  return measures;
}

void add_chart_row(figure_table& chart, figure_table::cell label, const banner_table& banner,
                   std::size_t column, const chart_measures& measures) {
  figure_table::row line{{std::move(label)}};
  if (!measures.stacked.empty()) {
    auto& parts = line.cells.emplace_back().parts;
    const auto steps = static_cast<double>(std::max<std::size_t>(measures.stacked.size() - 1, 1));
    parts.reserve(measures.stacked.size());
    for (const auto index : measures.stacked) {
      const auto& row = banner.rows.at(index);
      parts.push_back(
          {short_label(row.label),
           std::lerp(measures.first_grade, measures.last_grade, static_cast<double>(parts.size()) / steps),
           row.cells[column].value.value_or(0)});
    }
  }
  std::vector<figure_table::cell> ends(line.cells.size());
  ends.front().text = ends_label(std::span{banner.columns}.subspan(column, 1));
  for (const auto index : measures.beside) {
    const auto& row = banner.rows.at(index);
    ends.push_back({format_ends(row, column)});
    auto& cell = line.cells.emplace_back(figure_cell(row, column));
    cell.bar = is_answer_row(row) ? row.cells[column].value : std::nullopt;
  }
  line.cells.push_back(base_cell(banner.columns[column]));
  ends.emplace_back();
  chart.rows.push_back(std::move(line));
  add_ends_row(chart, std::move(ends));
}

figure_table::cell column_heading(const banner_table::column& column) {
  return {short_label(column.label), column.letter.empty() ? "" : fmt::format("({})", column.letter)};
}

bool has_several_headings(const std::vector<banner_table::column>& columns) {
  return std::ranges::any_of(columns,
                             [&](const auto& column) { return column.heading != columns.front().heading; });
}

void add_chart_rows(figure_table& chart, const labelled_banner& entry, const chart_measures& measures) {
  const auto& [label, banner] = entry;
  if (banner.columns.size() == 1) {
    add_chart_row(chart, {label.empty() ? banner.columns.front().label : label}, banner, 0, measures);
    return;
  }
  const bool names_headings = has_several_headings(banner.columns);
  std::string last_heading;
  for (std::size_t index = 0; index < banner.columns.size(); ++index) {
    const auto& column = banner.columns[index];
    const auto heading =
        names_headings ? fmt::format("{}{}{}", label, label.empty() ? "" : ": ", column.heading) : label;
    if (heading != std::exchange(last_heading, heading)) {
      chart.rows.push_back({{{heading}}, row_style::heading});
    }
    add_chart_row(chart, column_heading(column), banner, index, measures);
  }
}

}  // namespace

std::string format_figure(measure_kind kind, std::optional<double> value) {
  if (!value || measure{kind}.is_share()) {
    return report::format_percent(value);
  }
  if (kind == measure_kind::nps) {
    const auto score = std::lround(value.value());
    return score == 0 ? "0" : fmt::format("{:+}", score);
  }
  return kind == measure_kind::amount ? fmt::format("{:.1f}", value.value()) : report::format_mean(value);
}

std::string format_ends(const banner_table::row& row, std::size_t column) {
  const auto& ends = row.cells.at(column).ends;
  return ends ? fmt::format("{} to {}", format_figure(row.kind, ends.value().first),
                            format_figure(row.kind, ends.value().second))
              : "";
}

std::string measure_label(const measure& row, bool is_ranking) {
  auto label = short_label(row.label);
  if (row.kind == measure_kind::mean_rank) {
    return "Mean rank: " + label;
  }
  return is_ranking && row.kind == measure_kind::option ? "Ranked first: " + label : label;
}

bool is_small_base(const banner_table::column& column) {
  constexpr double rounding = 1e-9;
  return column.effective_n < banner_table::tested_base_min - rounding;
}

figure_table::cell figure_cell(const banner_table::row& row, std::size_t column) {
  const auto& [value, beats, ends, uncorrected] = row.cells.at(column);
  const bool has_long_letters = std::ranges::any_of(beats, [](const auto& each) { return each.size() > 1; });
  // Beyond Z, letters that ran together could not be told apart.
  const bool is_spaced = has_long_letters || row.cells.size() > 26;
  return {format_figure(row.kind, value), join(beats, is_spaced ? " " : "")};
}

void add_column_headings(figure_table& table, const std::vector<banner_table::column>& columns) {
  if (has_several_headings(columns)) {
    table.spanning.push_back({"", table.headings.size()});
    for (const auto& column : columns) {
      if (const auto heading = short_label(column.heading); heading == table.spanning.back().text) {
        ++table.spanning.back().columns;
      } else {
        table.spanning.push_back({heading});
      }
    }
  }
  std::ranges::transform(columns, std::back_inserter(table.headings), column_heading);
}

figure_table::row base_row(const std::vector<std::string>& labels,
                           const std::vector<banner_table::column>& columns) {
  figure_table::row line{.shown_as = row_style::quiet};
  std::ranges::transform(labels, std::back_inserter(line.cells),
                         [](const std::string& label) { return figure_table::cell{label}; });
  std::ranges::transform(columns, std::back_inserter(line.cells), base_cell);
  return line;
}

std::vector<report::block> banner_blocks(const banner_table& banner, bool has_bars) {
  if (banner.rows.empty()) {
    return {};
  }
  auto columns = banner.columns;
  columns.resize(std::min(columns.size(), banner_columns_max));
  bool is_cut = columns.size() < banner.columns.size();
  const auto longest = has_bars && columns.size() <= barred_columns_max ? longest_bar(banner) : 0;
  figure_table table{.headings = {{}}};
  add_column_headings(table, columns);
  std::map<measure_kind, std::size_t> counts;
  for (const auto& row : banner.rows) {
    if (++counts[row.kind] <= option_rows_max) {
      table.rows.push_back(measure_row(banner, row, columns.size(), longest));
      std::vector<figure_table::cell> ends(1 + columns.size());
      ends.front().text = ends_label(columns);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        ends[1 + column].text = format_ends(row, column);
      }
      add_ends_row(table, std::move(ends));
    } else {
      is_cut = true;
    }
  }
  table.rows.push_back(base_row({"Base"}, columns));
  return {std::move(table),
          report::paragraph{is_cut ? fmt::format("This is part of the table. {}", rest_in_workbook) : "",
                            report::paragraph::style::quiet}};
}

figure_table distribution_chart(const stored_question& question, const std::vector<labelled_banner>& banners,
                                bool has_summaries) {
  const auto& first = banners.front().banner;
  const auto measures = choose_chart_measures(question, first, has_summaries);
  figure_table chart{.headings = {{}}};
  if (!measures.stacked.empty()) {
    chart.headings.push_back({"% of the base"});
  }
  for (const auto index : measures.beside) {
    chart.headings.push_back({measure_label(first.rows[index], false)});
  }
  chart.headings.push_back({"Base"});
  for (const auto& entry : banners) {
    add_chart_rows(chart, entry, measures);
  }
  return chart;
}

}  // namespace understudy::panel
