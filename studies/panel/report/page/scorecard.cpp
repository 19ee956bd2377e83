#include "studies/panel/report/page/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <utility>

#include "core/text.hpp"
#include "studies/panel/report/stopping.hpp"

namespace understudy::panel {
namespace {

/// More columns leave no room for intervals.
constexpr std::size_t interval_columns_max = 4;

/// The mark of each `figure_basis`, and its meaning.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> basis_marks{
    {{"", ""},
     {"†", "Simulated. Any brackets hold its plausible range."},
     {"§", "Simulated, and compared with real people but not corrected."},
     {"‡", "Simulated and unchecked."}}};

/// More would not fit on the first page, beside the concepts and what the real answers show.
std::size_t scorecard_rows_max(const panel_view& view) {
  const std::size_t for_trust = view.results.card ? 2 : 0;
  if (view.shown_concepts.empty()) {
    return 24 - for_trust;
  }
  return (view.shown_concepts.size() <= 4 ? 15 : 8) - for_trust;
}

/// The option with the highest shares or amounts, or the best ranks, over all columns.
const banner_table::row& top_option(const banner_table& banner) {
  return *std::ranges::max_element(banner.rows, {}, [](const banner_table::row& row) {
    double sum = 0;
    for (const auto& cell : row.cells) {
      sum += cell.value.value_or(0);
    }
    const bool is_rank = row.kind == measure_kind::mean_rank;
    const bool is_option = row.kind == measure_kind::option || row.kind == measure_kind::amount;
    return std::tuple{is_rank, is_option, is_rank ? -sum : sum};
  });
}

/// NPS or top two, and the mean too with `has_mean` or a plausible range; or else the mean alone; or else the
/// top option.
std::vector<const banner_table::row*> key_measures(const banner_table& banner, bool has_mean) {
  has_mean = has_mean || std::ranges::any_of(banner.columns, [](const auto& column) {
               return column.basis == figure_basis::ranged;
             });
  std::vector<const banner_table::row*> rows;
  for (const auto& row : banner.rows) {
    if (row.kind == measure_kind::nps || row.kind == measure_kind::top_two ||
        (row.kind == measure_kind::mean && (has_mean || rows.empty()))) {
      rows.push_back(&row);
    }
  }
  if (rows.empty()) {
    rows.push_back(&top_option(banner));
  }
  return rows;
}

void add_scores(report::figure_table& table, std::string label, const banner_table& banner,
                const std::vector<const banner_table::row*>& measures, std::string_view prefix = "") {
  for (const auto* row : measures) {
    const auto name = row->kind == measure_kind::nps ? "NPS" : abbreviate(measure_label(*row, false), 48);
    auto& cells = table.rows.emplace_back().cells;
    cells = {{std::exchange(label, "")}, {fmt::format("{}{}", prefix, name)}};
    for (std::size_t column = 0; column < row->cells.size(); ++column) {
      auto& cell = cells.emplace_back(figure_cell(*row, column));
      cell.text += basis_mark(banner.columns[column]);
      if (row->cells[column].ends && row->cells.size() <= interval_columns_max) {
        cell.text += fmt::format(" ({})", format_ends(*row, column));
      }
    }
  }
}

struct scored_question {
  const question_summary* summary = nullptr;
  banner_table banner;
};

bool is_about_concepts(const question_summary& summary) {
  return summary.question.is_per_concept() || summary.question.across_concepts;
}

bool compares_concepts(const panel_view& view) {
  return view.shown_concepts.size() > 1 && view.lead != nullptr && is_about_concepts(*view.lead);
}

/// Those that have the columns of the lead question, which must exist.
std::vector<scored_question> scored_questions(const panel_view& view) {
  const bool by_concept = compares_concepts(view);
  const auto banner_of = [&](const question_summary& summary) {
    if (!by_concept) {
      return view.side_by_side(summary);
    }
    return summary.question.across_concepts ? view.across_concepts(summary) : view.by_concept(summary);
  };
  const auto columns = banner_of(*view.lead).columns.size();
  std::vector<scored_question> questions;
  for (const auto& summary : view.results.questions) {
    const bool has_other_columns = by_concept ? !is_about_concepts(summary) : summary.results.size() > 1;
    if (summary.question.is_screener || summary.question.price || has_other_columns ||
        (summary.tables.empty() && (by_concept || summary.themes.empty()))) {
      continue;
    }
    if (auto banner = banner_of(summary); !banner.rows.empty() && banner.columns.size() == columns) {
      questions.push_back({&summary, std::move(banner)});
    }
  }
  return questions;
}

/// `columns` are the lead question's, whose bases the scorecard gives.
void add_question_scores(report::figure_table& table, const panel_view& view, const scored_question& entry,
                         const std::vector<banner_table::column>& columns, std::size_t title_bytes_max) {
  const auto& [summary, banner] = entry;
  const auto& question = summary->question;
  const bool is_lead = summary == view.lead;
  auto measures = key_measures(banner, is_lead);
  if (is_lead && question.has_options() && compares_concepts(view)) {
    // The headline compares the concepts on the first option.
    measures = {&banner.rows.front()};
  }
  if (summary->stopping && !question.across_concepts) {
    const auto* const decisive = &banner.rows.at(summary->stopping->figures.front().row_index);
    if (std::ranges::count(measures, decisive) == 0) {
      measures = {decisive};
    }
  }
  const auto text = view.words.readable(question.grid ? question.grid->row : question.text, title_bytes_max);
  add_scores(table, fmt::format("{}{} {}", question.grid ? "  " : "", view.words.number(question), text),
             banner, measures, summary->tables.empty() ? "Theme: " : "");
  for (std::size_t index = 0; auto& row : std::span{table.rows}.last(measures.size())) {
    if (columns.size() == 1) {
      const auto& scores = *measures[index++];
      if (view.has_corrected_figures) {
        row.cells.push_back({format_figure(scores.kind, scores.cells.front().uncorrected)});
      }
      row.cells.push_back(base_row({}, banner.columns).cells.front());
      continue;
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (banner.columns[column].n > 0 && is_small_base(banner.columns[column]) &&
          !is_small_base(columns[column])) {
        row.cells[table.word_columns + column].text += '*';
      }
    }
  }
}

std::string scorecard_note(const panel_view& view, const report::figure_table& table, std::size_t left_out) {
  const auto has_cell = [&](const auto& test) {
    return std::ranges::any_of(table.rows,
                               [&](const auto& row) { return std::ranges::any_of(row.cells, test); });
  };
  std::vector notes{basis_key(view, table)};
  if (compares_concepts(view) && !view.results.point.empty()) {
    notes.push_back(with_point(view.results.point) + ". The questions' charts show the whole sweep.");
  }
  if (has_cell([](const auto& cell) { return cell.text == "Top two"; })) {
    notes.emplace_back("Top two is the share who chose one of the two highest points.");
  }
  if (has_cell([](const auto& cell) { return !cell.mark.empty(); })) {
    notes.push_back(
        fmt::format("A letter marks a figure that is significantly ahead of that column's (p < {}).",
                    to_text(view.significance)));
  }
  if (has_cell([](const auto& cell) { return cell.text.ends_with('*'); })) {
    notes.push_back(fmt::format("* A small base, under {} after any weighting, which gets no letters.",
                                banner_table::tested_base_min));
  }
  if (left_out > 0) {
    notes.push_back(fmt::format("It leaves out {}.", counted(left_out, "later question")));
  }
  return join(notes, " ");
}

}  // namespace

std::string_view basis_mark(const banner_table::column& column) {
  return column.basis ? basis_marks.at(static_cast<std::size_t>(column.basis.value())).first : "";
}

std::string basis_key(const panel_view& view, const report::figure_table& table) {
  if (!view.results.card) {
    return "All figures are simulated and unchecked.";
  }
  std::vector<std::string> key;
  if (view.has_corrected_figures) {
    key.push_back(
        fmt::format("An unmarked figure is corrected by real answers. Any brackets hold its {:g}% interval.",
                    100 * (1 - view.significance)));
  }
  for (const auto& entry : std::span{basis_marks}.subspan(1)) {
    const auto has_mark = [&](const report::figure_table::row& row) {
      return std::ranges::any_of(row.cells,
                                 [&](const auto& cell) { return contains(cell.text, entry.first); });
    };
    if (std::ranges::any_of(table.rows, has_mark)) {
      key.push_back(fmt::format("{} {}", entry.first, entry.second));
    }
  }
  return join(key, " ");
}

scorecard make_scorecard(const panel_view& view, std::size_t title_bytes_max) {
  if (view.lead == nullptr) {
    return {};
  }
  const auto questions = scored_questions(view);
  const auto lead = std::ranges::find(questions, view.lead, &scored_question::summary);
  auto columns = lead->banner.columns;
  // A question that compares many concepts has no letters, but the others may.
  if (const auto lettered = std::ranges::find_if(
          questions, [](const auto& each) { return !each.banner.columns.front().letter.empty(); });
      lettered != questions.end()) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      columns[column].letter = lettered->banner.columns[column].letter;
    }
  }
  report::figure_table table{.headings = {{"Question"}, {"Measure"}}, .word_columns = 2};
  add_column_headings(table, columns);
  std::size_t left_out = 0;
  std::string last_grid;
  for (const auto& entry : questions) {
    if (table.rows.size() < scorecard_rows_max(view) || entry.summary == view.lead) {
      const auto& question = entry.summary->question;
      if (const auto number = view.words.group_number(question);
          question.grid && number != std::exchange(last_grid, number)) {
        table.rows.push_back(
            {{{fmt::format("{} {}", number, view.words.readable(question.text, title_bytes_max))}},
             report::figure_table::row::style::heading});
      }
      add_question_scores(table, view, entry, columns, title_bytes_max);
    } else {
      ++left_out;
    }
  }
  if (columns.size() == 1) {
    if (view.has_corrected_figures) {
      table.headings.push_back({"Uncorrected"});
    }
    table.headings.push_back({"Base"});
  } else {
    table.rows.push_back(base_row({"Base of " + view.words.number(view.lead->question), ""}, columns));
  }
  auto note = scorecard_note(view, table, left_out);
  return {std::move(table), std::move(note)};
}

report::figure_table grid_scores(const std::vector<labelled_banner>& banners) {
  report::figure_table table{.headings = {{}, {"Measure"}}, .word_columns = 2};
  add_column_headings(table, banners.front().banner.columns);
  for (const auto& [label, banner] : banners) {
    auto measures = key_measures(banner, true);
    for (const auto& row : banner.rows) {
      if (row.kind == measure_kind::net) {
        measures.push_back(&row);
      }
    }
    add_scores(table, label, banner, measures);
  }
  return table;
}

}  // namespace understudy::panel
