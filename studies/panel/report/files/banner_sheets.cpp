#include "studies/panel/report/files/banner_sheets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "studies/panel/report/basis.hpp"

namespace understudy::panel {
namespace {

using report::sheet_cell;

std::string banner_sheet_name(banner_table::layout columns_are, const stored_panel& panel) {
  if (columns_are == banner_table::layout::segments) {
    return panel.segments.empty() ? "Totals" : "By segment";
  }
  return columns_are == banner_table::layout::concepts ? "By concept" : "By setting";
}

std::string banner_row_label(const measure& row, const stored_question& question) {
  switch (row.kind) {
    case measure_kind::net:
      return "Net: " + row.label;
    case measure_kind::outside:
      return row.label + " (of all who answered)";
    case measure_kind::mean_rank:
      return "Mean rank: " + row.label;
    case measure_kind::amount:
      return "Mean amount: " + row.label;
    default:
      return question.is(survey::question_type::rank) ? "Ranked first: " + row.label : row.label;
  }
}

std::string banner_number_format(const measure& row) {
  if (row.is_share()) {
    return "0%";
  }
  return row.kind == measure_kind::nps ? "0" : "0.00";
}

/// Writes the rows of one banner table.
class banner_writer {
public:
  banner_writer(report::workbook::sheet& sheet, const banner_table& table, const stored_question& question,
                bool is_corrected)
      : sheet_{sheet},
        table_{table},
        columns_{table.columns},
        question_{question},
        is_corrected_{is_corrected} {}

  void write() {
    write_headings();
    write_base(is_corrected_ ? "Real respondents" : "Unweighted base", "#,##0",
               [](const auto& column) { return static_cast<double>(column.n); });
    write_base(is_corrected_ ? "Their worth" : "Effective base", "#,##0.0",
               &banner_table::column::effective_n);
    if (!question_.missing.empty()) {
      add_row({"All who answered", cell_styles::note}, [&](std::size_t index) {
        auto cell = count_cell(columns_[index].answered);
        cell.style.colour = cell_styles::note.colour;
        return cell;
      });
    }
    std::optional<measure_kind> kind_above;
    for (const auto& row : table_.rows) {
      write_figures(row, row.kind != kind_above && row.kind != measure_kind::bottom_two);
      write_interval_end(row, "  interval from", &report::interval::first);
      write_interval_end(row, "  interval to", &report::interval::second);
      kind_above = row.kind;
    }
  }

private:
  bool starts_group(std::size_t index) const {
    return index == 0 || columns_[index].heading != columns_[index - 1].heading;
  }

  /// Allows for rounding, as the tests between columns do.
  bool is_small(std::size_t index) const {
    return columns_[index].effective_n <= banner_table::tested_base_min - 1e-9;
  }

  void add_row(sheet_cell label, const std::function<sheet_cell(std::size_t)>& cell_at) {
    report::sheet_row row{std::move(label)};
    row.reserve(1 + columns_.size());
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      row.emplace_back(cell_at(index)).style.has_rule_left = starts_group(index);
    }
    sheet_.add_row(row);
  }

  void write_headings() {
    const sheet_cell corner{{}, cell_styles::heading};
    report::sheet_row headings{corner};
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      if (starts_group(index)) {
        headings.emplace_back(sheet_cell{columns_[index].heading, cell_styles::figure_heading})
            .style.has_rule_left = true;
      } else {
        ++headings.back().span;
      }
    }
    if (columns_.size() > 1) {
      sheet_.add_row(headings);
    }
    add_row(corner, [&](std::size_t index) {
      return sheet_cell{columns_[index].label, cell_styles::figure_heading};
    });
    if (std::ranges::any_of(columns_, [](const auto& column) { return !column.letter.empty(); })) {
      add_row(corner, [&](std::size_t index) {
        return sheet_cell{columns_[index].letter,
                          {.colour = cell_styles::link.colour, .is_centred = true, .is_shaded = true}};
      });
    }
  }

  void write_base(const std::string& label, const std::string& number_format,
                  const std::function<double(const banner_table::column&)>& base_of) {
    add_row({label, cell_styles::note}, [&](std::size_t index) {
      auto cell =
          figure_cell(base_of(columns_[index]), is_small(index) ? number_format + "\"*\"" : number_format);
      cell.style.colour = cell_styles::note.colour;
      return cell;
    });
  }

  void write_figures(const banner_table::row& row, bool has_rule_above) {
    const bool is_summary = row.kind != measure_kind::option && row.kind != measure_kind::outside &&
                            row.kind != measure_kind::amount;
    add_row({banner_row_label(row, question_), {.is_bold = is_summary, .has_rule_above = has_rule_above}},
            [&](std::size_t index) {
              auto cell = figure_cell(row.cells[index].value, banner_number_format(row));
              cell.style.is_bold = is_summary;
              cell.style.is_italic = is_small(index);
              cell.style.has_rule_above = has_rule_above;
              return cell;
            });
    if (std::ranges::any_of(row.cells, [](const auto& cell) { return !cell.beats.empty(); })) {
      add_row({}, [&](std::size_t index) {
        return sheet_cell{join(row.cells[index].beats, " "),
                          {.colour = cell_styles::link.colour, .is_bold = true, .is_centred = true}};
      });
    }
  }

  void write_interval_end(const banner_table::row& row, const char* label, double report::interval::* end) {
    if (std::ranges::none_of(row.cells, [](const auto& cell) { return cell.ends.has_value(); })) {
      return;
    }
    add_row({label, cell_styles::note}, [&](std::size_t index) {
      const auto& ends = row.cells[index].ends;
      auto cell = ends ? figure_cell(ends.value().*end, banner_number_format(row)) : sheet_cell{};
      cell.style.colour = cell_styles::note.colour;
      return cell;
    });
  }

  report::workbook::sheet& sheet_;
  const banner_table& table_;
  const std::vector<banner_table::column>& columns_;
  const stored_question& question_;
  bool is_corrected_;
};

/// The question's results about that concept, or all of them.
std::vector<result_place> places_about(const question_summary& answers,
                                       const std::optional<std::string>& concept_id) {
  auto places = places_in(answers);
  std::erase_if(places,
                [&](const auto& each) { return concept_id && each.simulated().concept_id != concept_id; });
  return places;
}

table_heading heading_of_question(std::string_view kind, const stored_question& question,
                                  const std::optional<std::string>& concept_id, const json& point,
                                  const report_wording& words) {
  constexpr std::size_t title_bytes_max = 30'000;
  return {
      fmt::format("{}: {} {} ({})", kind, words.number(question), words.title(question, title_bytes_max),
                  question.id),
      {concept_id ? "Concept: " + *concept_id : "", point.empty() ? "" : "With " + report::label_of(point)},
      {fmt::format("Base: {}.{}", describe_who_is_asked(question, words.panel(), words.condition(question)),
                   question.missing.empty()
                       ? ""
                       : fmt::format(" It leaves out \"{}\".", join(question.missing, "\" and \"")))}};
}

void add_corrected_table(table_book& book, const question_summary& answers, banner_table table,
                         const panel_figures& figures, const report_wording& words) {
  auto places = places_about(answers, table.concept_id);
  std::erase_if(places, [](const result_place& place) { return !place.is_corrected(); });
  if (places.empty()) {
    return;
  }
  // The intervals are those of the concepts, or of the total.
  const bool is_by_concept = table.columns_are == banner_table::layout::concepts;
  for (const auto& place : places) {
    lead_with_corrected(table, is_by_concept ? place.index : 0, place, figures);
  }
  auto heading = heading_of_question("Corrected", answers.question, table.concept_id, figures.point, words);
  heading.notes.push_back(basis_sentences(places, figures, words));
  const auto name = "Corrected " + ascii_lower(banner_sheet_name(table.columns_are, words.panel()));
  banner_writer{book.begin_table({name, {40, 12}, 1, 1}, heading), table, answers.question, true}.write();
}

}  // namespace

table_heading heading_of_answers(const question_summary& answers,
                                 const std::optional<std::string>& concept_id, const panel_figures& figures,
                                 const report_wording& words) {
  auto heading = heading_of_question("Simulated", answers.question, concept_id, figures.point, words);
  auto& base = heading.notes.front();
  if (!answers.missing.empty()) {
    base += " It leaves out those who gave no usable answer.";
  }
  if (std::ranges::any_of(answers.dispositions, [&](const disposition& each) {
        return each.withheld && (!concept_id || each.concept_id == concept_id);
      })) {
    base += " There are no figures where too few answered.";
  }
  auto places = places_about(answers, concept_id);
  if (std::erase_if(places, [](const result_place& place) { return place.is_corrected(); }) > 0) {
    heading.notes.emplace_back("These figures are not corrected. An earlier sheet has the corrected ones.");
  }
  if (!places.empty()) {
    heading.notes.push_back(basis_sentences(places, figures, words));
  }
  return heading;
}

void add_corrected_sheets(table_book& book, const panel_figures& figures, const report_wording& words) {
  for (const auto& answers : figures.questions) {
    for (std::size_t index = 0; answers.corrected && index < answers.corrected->tables.size(); ++index) {
      add_corrected_table(book, answers, answers.corrected->tables[index], figures, words);
    }
  }
}

void add_banner_sheets(table_book& book, const panel_figures& figures, const report_wording& words) {
  for (const auto& answers : figures.questions) {
    for (auto table : answers.tables) {
      auto heading = heading_of_answers(answers, table.concept_id, figures, words);
      if (table.columns_are == banner_table::layout::sweep) {
        // It is of every point, and a plausible range is of one.
        heading.about.pop_back();
        heading.notes.resize(1);
      }
      for (auto& column : table.columns) {
        column.heading = words.readable(column.heading, 1000);
      }
      auto& sheet =
          book.begin_table({banner_sheet_name(table.columns_are, words.panel()), {40, 12}, 1, 1}, heading);
      banner_writer{sheet, table, answers.question, false}.write();
    }
  }
}

}  // namespace understudy::panel
