#include "studies/panel/report/page/view.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "studies/panel/report/basis.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/page/tables.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t sweep_columns_max = 12;
/// With more concepts, only some of the pairs' tests are listed.
constexpr std::size_t lettered_comparisons_max = 10;

/// Both tables have the same rows, unless `to` has none yet.
void append_column(banner_table& to, const banner_table& from, std::size_t column) {
  if (to.rows.empty()) {
    std::ranges::transform(from.rows, std::back_inserter(to.rows),
                           [](const measure& each) { return banner_table::row{each}; });
  }
  to.columns.push_back(from.columns.at(column));
  for (std::size_t row = 0; row < to.rows.size(); ++row) {
    to.rows[row].cells.push_back(from.rows[row].cells.at(column));
  }
}

std::string concept_letter(std::size_t index) {
  return {static_cast<char>('A' + index)};
}

/// The letters of the concepts that this one is significantly ahead of.
std::vector<std::string> letters_beaten(const question_summary& summary, const stored_panel& panel,
                                        std::size_t index) {
  std::vector<std::string> letters;
  for (const auto& test : summary.comparisons) {
    const bool is_ahead = test.difference.mean > 0.0;
    if (test.p.significant && (is_ahead ? test.concept_id : test.against) == panel.concepts[index].id) {
      letters.push_back(concept_letter(panel.concept_index_of(is_ahead ? test.against : test.concept_id)));
    }
  }
  std::ranges::sort(letters);
  return letters;
}

}  // namespace

panel_view::panel_view(const panel_results& figures, double tests_significance)
    : results{figures},
      words{figures.panel},
      lead{lead_question(figures)},
      has_corrected_figures{
          std::ranges::any_of(figures.questions, [](const auto& each) { return each.corrected != nullptr; })},
      significance{tests_significance} {
  const auto& panel = results.panel;
  const auto ranking = lead == nullptr ? std::vector<std::string>{} : concepts_by_rank(*lead, panel);
  shown_concepts.resize(panel.concepts.size());
  std::iota(shown_concepts.begin(), shown_concepts.end(), 0);
  std::ranges::sort(shown_concepts, {}, [&](std::size_t index) {
    return std::pair{std::ranges::find(ranking, panel.concepts[index].id), index};
  });
  shown_concepts.resize(std::min(shown_concepts.size(), concepts_max));
  std::ranges::sort(shown_concepts);
}

std::vector<std::size_t> panel_view::shown_results(const question_summary& summary) const {
  return summary.question.is_per_concept() ? shown_concepts : std::vector<std::size_t>{0};
}

banner_table panel_view::named(banner_table table, const stored_question& question) const {
  for (auto& column : table.columns) {
    column.heading = words.readable(column.heading, 100);
    if (table.columns_are == banner_table::layout::concepts) {
      column.label = words.concept_name(column.label);
    }
  }
  for (auto& row : table.rows) {
    row.label = words.option(question, row.label);
  }
  return table;
}

banner_table panel_view::plain_by_concept(const question_summary& summary) const {
  if (summary.tables.empty()) {
    return themes(summary);
  }
  const auto& first = summary.tables.front();
  banner_table table{first.columns_are};
  for (const auto index : shown_results(summary)) {
    append_column(table, first, index);
  }
  if (first.concept_id) {
    table.columns.front().label = words.concept_name(first.concept_id.value());
  }
  return named(std::move(table), summary.question);
}

banner_table panel_view::by_concept(const question_summary& summary) const {
  auto table = plain_by_concept(summary);
  const auto shown = shown_results(summary);
  for (std::size_t column = 0; !summary.tables.empty() && column < shown.size(); ++column) {
    lead_with_corrected(table, column, {&summary, shown[column]}, results);
  }
  return table;
}

banner_table panel_view::side_by_side(const question_summary& summary) const {
  const auto first =
      std::ranges::find(summary.tables, banner_table::layout::sweep, &banner_table::columns_are);
  if (first == summary.tables.end()) {
    return by_concept(summary);
  }
  banner_table table{banner_table::layout::sweep};
  const auto question = results.panel.question_index_of(summary.question.id);
  for (const auto index : shown_results(summary)) {
    const auto& points = first[static_cast<std::ptrdiff_t>(index)];
    const auto count = std::min(points.columns.size(), sweep_columns_max);
    for (std::size_t column = 0; column < count; ++column) {
      append_column(table, points, column);
      const auto& point = column == 0 ? summary : results.later_points.at(column - 1).questions.at(question);
      lead_with_corrected(table, table.columns.size() - 1, {&point, index}, results);
      table.columns.back().heading = points.concept_id ? words.concept_name(points.concept_id.value()) : "";
    }
  }
  return named(std::move(table), summary.question);
}

banner_table panel_view::across_concepts(const question_summary& summary) const {
  const auto& panel = results.panel;
  const auto totals = by_concept(summary);
  const bool is_ranking = summary.question.is(survey::question_type::rank);
  const bool has_letters = panel.concepts.size() <= lettered_comparisons_max;
  // A ranking's mean ranks follow its options' shares.
  const auto first_row = is_ranking ? summary.question.options.size() : 0;
  const auto kind = totals.rows.at(first_row).kind;
  banner_table table{banner_table::layout::concepts};
  auto& row = table.rows.emplace_back(banner_table::row{{kind, "Chosen by"}});
  if (kind != measure_kind::option) {
    row.kind = is_ranking ? measure_kind::mean : kind;
    row.label = is_ranking ? "Mean rank" : "Mean amount";
  }
  for (const auto index : shown_concepts) {
    auto& column = table.columns.emplace_back(totals.columns.front());
    column.label = words.concept_name(panel.concepts[index].id);
    column.letter = has_letters ? concept_letter(index) : "";
    auto& cell = row.cells.emplace_back(totals.rows.at(first_row + index).cells.front());
    if (has_letters && !is_small_base(column)) {
      cell.beats = letters_beaten(summary.corrected ? *summary.corrected : summary, panel, index);
    }
  }
  return table;
}

banner_table panel_view::themes(const question_summary& summary) const {
  banner_table table;
  const auto shown = shown_results(summary);
  for (const auto index : shown) {
    const auto& answers = summary.results.at(index);
    const auto column = table.columns.size();
    table.columns.push_back({.label = answers.concept_id ? words.concept_name(*answers.concept_id) : "Total",
                             .basis = results.card ? std::optional{figure_basis::unchecked} : std::nullopt});
    for (const auto& theme : summary.themes) {
      if (theme.concept_id != answers.concept_id) {
        continue;
      }
      auto row = std::ranges::find(table.rows, theme.name, &measure::label);
      if (row == table.rows.end()) {
        row = table.rows.insert(
            row, {{measure_kind::option, theme.name}, std::vector<banner_table::cell>(shown.size())});
      }
      row->cells[column].value = theme.share.share;
      table.columns[column].n = theme.n;
      table.columns[column].effective_n = std::min(static_cast<double>(theme.n), answers.effective_n);
    }
  }
  std::ranges::sort(table.rows, {}, [&](const banner_table::row& row) {
    double mentions = 0;
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      mentions += row.cells[column].value.value_or(0) * static_cast<double>(table.columns[column].n);
    }
    return std::pair{-mentions, row.label};
  });
  return table;
}

}  // namespace understudy::panel
