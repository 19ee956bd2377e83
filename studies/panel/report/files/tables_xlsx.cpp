#include "studies/panel/report/files/tables_xlsx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "studies/panel/report/files/banner_sheets.hpp"
#include "studies/panel/report/page/stopping.hpp"
#include "studies/panel/report/question_counter.hpp"
#include "studies/panel/report/validity_tables.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {
namespace {

using report::sheet_row;

std::string point_caption(const panel_figures& figures) {
  return figures.point.empty() ? "" : "With " + report::label_of(figures.point);
}

/// The headings of a list: the first `text_count` are over text, and the rest over figures.
sheet_row list_headings(const std::vector<std::string>& names, std::size_t text_count) {
  sheet_row row;
  row.reserve(names.size());
  for (const auto& name : names) {
    row.push_back({name, row.size() < text_count ? cell_styles::heading : cell_styles::figure_heading});
  }
  return row;
}

std::string describe_who_was_asked(const panel_results& results) {
  const auto& fieldwork = results.fieldwork;
  return fmt::format("{}{} invited, {}{} {}. {}", results.point.empty() ? "" : point_caption(results) + ": ",
                     counted(fieldwork.invited, "simulated respondent"),
                     fieldwork.incidence ? fmt::format("{} screened out, ", fieldwork.screened_out) : "",
                     fieldwork.qualified, fieldwork.incidence ? "qualified" : "answered",
                     results.panel.is_weighted
                         ? "Figures are weighted."
                         : "Figures are weighted only to make up for any missing answers.");
}

std::vector<sheet_row> cover_rows(const panel_results& results, const report::run_summary& summary) {
  const auto& status = summary.run.status;
  std::vector<sheet_row> rows{
      {{"Survey tables", {.font_size = 16, .is_bold = true}, table_book::cover_columns}}};
  const auto add = [&](const std::string& label, const std::string& text) {
    rows.push_back({{label, {.is_bold = true}}, {text, {}, table_book::cover_columns - 1}});
  };
  add("Read first", summary.run.caveat.value_or(""));
  if (const auto state = text_at(status, "state"); state != "done") {
    add("Warning", fmt::format("The run is {}, so these results are not complete.", state));
  }
  std::ranges::for_each(summary.warnings, [&](const std::string& warning) { add("Warning", warning); });
  add("Who was asked", describe_who_was_asked(results));
  if (results.stopping) {
    add("Stopping", fmt::format("{} {}", stopping_statement(results), stopping_tests_note(results)));
  }
  if (!results.panel.is_imported) {
    add("Model", text_at(status, "model"));
  }
  add("Run", fmt::format("{}, started on {:.10}", text_at(status, "id"), text_at(status, "created")));
  if (std::ranges::any_of(results.questions, [](const auto& each) { return each.corrected != nullptr; })) {
    add("Corrected",
        fmt::format(
            "Use the corrected tables, which come first. They rest on real respondents, whose worth is "
            "how many alone would be as precise. Totals and concepts have {}s.",
            summary.interval_name()));
  }
  add("Letters",
      fmt::format(
          "A letter under a figure says that it is significantly higher than the figure in that letter's "
          "column, or for a mean rank better. Columns are tested against those under the same heading, "
          "at the {:g}% level, and the tests of one row there are corrected together by Holm's method.",
          100 * summary.significance));
  add("Bases",
      fmt::format("The unweighted base counts respondents. The effective base is the size of an "
                  "unweighted sample that would be as precise. * marks one below {}: that column is in "
                  "italics, and is not tested.",
                  banner_table::tested_base_min));
  rows.emplace_back();
  return rows;
}

void add_listed_table(table_book& book, const char* sheet_name, const listed_table& table,
                      std::string about) {
  constexpr std::array number_formats{"#,##0", "0.00", "0%"};
  if (table.rows.empty()) {
    return;
  }
  auto& sheet =
      book.begin_table({sheet_name, {44, 18}, 1, 1}, {table.title, {std::move(about)}, {table.note}});
  sheet.add_row(list_headings(table.headings, table.rows.front().labels.size()));
  for (const auto& [labels, figures] : table.rows) {
    sheet_row row;
    std::ranges::transform(labels, std::back_inserter(row),
                           [](const std::string& label) { return report::sheet_cell{label}; });
    std::ranges::transform(figures, std::back_inserter(row), [&](const listed_table::figure& figure) {
      return figure_cell(figure.value, number_formats.at(static_cast<std::size_t>(figure.shown_as)));
    });
    sheet.add_row(row);
  }
}

void add_scorecard_sheet(table_book& book, const panel_figures& figures, const report_wording& words) {
  if (!figures.card) {
    return;
  }
  const auto& card = figures.card.value();
  auto contenders = contenders_table(card);
  contenders.note =
      trimmed(fmt::format("{} {} {}", verdict_sentences(card), contenders.note, transfer_sentence(card)));
  for (const auto& table : {contenders, real_figures_table(card, words), question_measures_table(card, words),
                            real_segments_table(card, words)}) {
    add_listed_table(book, "Scorecard", table, point_caption(figures));
  }
}

void add_sample_sheet(table_book& book, const panel_figures& figures, const report_wording& words) {
  const auto& fieldwork = figures.fieldwork;
  auto& sheet = book.begin_table({"Sample", {40, 30, 16}, 1},
                                 {"Who was asked",
                                  {point_caption(figures)},
                                  {"Counts are unweighted. A group's share is of those who qualified."}});
  sheet.add_row(list_headings({"", "Group", "Respondents", "Weighted share"}, 2));
  sheet.add_row({{"Invited"}, {}, count_cell(fieldwork.invited)});
  if (fieldwork.incidence) {
    sheet.add_row({{"Screened out"}, {}, count_cell(fieldwork.screened_out)});
    sheet.add_row(
        {{"Qualified"}, {}, count_cell(fieldwork.qualified), figure_cell(fieldwork.incidence->share, "0%")});
  } else {
    sheet.add_row({{"Answered"}, {}, count_cell(fieldwork.qualified)});
  }
  for (const auto& segment : words.panel().segments) {
    auto name = words.segment_name(segment.column);
    for (const auto& [group, count, share] : fieldwork.groups) {
      if (group.column == segment.column) {
        sheet.add_row({{std::exchange(name, "")}, {group.name}, count_cell(count), figure_cell(share, "0%")});
      }
    }
  }
}

void add_concepts_sheet(table_book& book, const stored_panel& panel) {
  if (panel.concepts.empty()) {
    return;
  }
  auto& sheet = book.begin_table({"Concepts", {24, 70, 36}, 1}, {"The concepts"});
  sheet.add_row(list_headings({"Concept", "Text", "Details"}, 3));
  for (const auto& stimulus : panel.concepts) {
    std::vector<std::string> details;
    details.reserve(stimulus.details.size());
    for (const auto& [name, value] : stimulus.details.items()) {
      details.push_back(fmt::format("{}: {}", name, to_display_string(value)));
    }
    if (stimulus.image) {
      details.emplace_back("It has a picture.");
    }
    sheet.add_row({{stimulus.id}, {stimulus.text}, {join(details, "\n")}});
  }
}

/// The themes of the answers about one concept or, if there are none, the first few answers.
void add_open_answers(table_book& book, table_heading heading, const question_summary& answers,
                      const answer_summary& result) {
  const report::sheet_layout layout{"Open answers", {24, 36, 10, 10, 44}, 1, 1};
  auto themes = answers.themes;
  std::erase_if(themes, [&](const theme_summary& theme) { return theme.concept_id != result.concept_id; });
  if (themes.empty() && !result.quotes.empty()) {
    heading.notes.push_back(
        fmt::format("The first {} of {}. respondents.csv has them all.", result.quotes.size(), result.n));
    auto& sheet = book.begin_table(layout, heading);
    sheet.add_row({{"Respondent", cell_styles::heading}, {"Answer", cell_styles::heading, 4}});
    for (const auto& [user, text] : result.quotes) {
      sheet.add_row({{user}, {text, {}, 4}});
    }
  }
  if (themes.empty()) {
    return;
  }
  heading.notes.push_back(fmt::format("A model found the themes, and marked {}. An answer may have several.",
                                      counted(themes.front().n, "answer")));
  auto& sheet = book.begin_table(layout, heading);
  auto headings = list_headings({"Theme", "Meaning", "Share", "Answers"}, 2);
  headings.push_back({"Quotes", cell_styles::heading, quotes_max});
  sheet.add_row(headings);
  for (const auto& theme : themes) {
    sheet_row row{{theme.name, {.is_bold = true}},
                  {theme.meaning},
                  figure_cell(theme.share.share, "0%"),
                  count_cell(theme.count)};
    std::ranges::transform(theme.quotes, std::back_inserter(row),
                           [](const quoted_answer& quote) { return report::sheet_cell{quote.text}; });
    sheet.add_row(row);
  }
}

void add_open_answers_sheet(table_book& book, const panel_figures& figures, const report_wording& words) {
  for (const auto& answers : figures.questions) {
    for (const auto& result : answers.results) {
      if (!result.quotes.empty() || !answers.themes.empty()) {
        add_open_answers(book, heading_of_answers(answers, result.concept_id, figures, words), answers,
                         result);
      }
    }
  }
}

sheet_row position_row(std::string title, const position_effect& effect) {
  const auto* format = effect.shares.empty() ? "+0.00;-0.00;0.00" : "+0.0%;-0.0%;0.0%";
  const auto& ends = effect.difference.bounds.shown();
  sheet_row row{{std::move(title)},
                {effect.shares.empty() ? "Scale reversed" : "Options shuffled"},
                figure_cell(effect.difference.mean, format),
                figure_cell(ends ? std::optional{ends->first} : std::nullopt, format),
                figure_cell(ends ? std::optional{ends->second} : std::nullopt, format),
                figure_cell(effect.p.two_sided.holm, "0.000"),
                {effect.p.significant ? "Yes" : "No", {.is_bold = effect.p.significant, .is_centred = true}}};
  std::ranges::transform(effect.shares, std::back_inserter(row),
                         [](double share) { return figure_cell(share, "0%"); });
  return row;
}

void add_position_sheet(table_book& book, const panel_figures& figures, const report_wording& words,
                        const report::run_summary& summary) {
  std::vector<sheet_row> rows;
  std::vector<std::string> headings{"Question", "Order",       "Effect",     "From",
                                    "To",       "Corrected p", "Significant"};
  const auto fixed_count = headings.size();
  for (const auto& answers : figures.questions) {
    if (answers.position) {
      rows.push_back(position_row(words.title(answers.question, 1000), *answers.position));
    }
    while (!rows.empty() && headings.size() < rows.back().size()) {
      headings.push_back(fmt::format("Place {}", headings.size() - fixed_count + 1));
    }
  }
  if (rows.empty()) {
    return;
  }
  auto& sheet = book.begin_table(
      {"Position", {44, 18, 12}, 1, 1},
      {"How much the order shown swayed the answers",
       {point_caption(figures)},
       {fmt::format(
           "For shuffled options, the effect is the share of the first place minus the mean of all "
           "places. For a reversed scale, it is the mean answer of those who saw it from the top minus "
           "that of the others. From and To are its {}.",
           summary.interval_name())}});
  sheet.add_row(list_headings(headings, 2));
  std::ranges::for_each(rows, [&](const sheet_row& row) { sheet.add_row(row); });
}

}  // namespace

void write_tables_xlsx(const panel_results& results, const report::run_summary& summary,
                       const report::export_sink& files) {
  table_book book{cover_rows(results, summary)};
  const report_wording words{results.panel};
  const auto for_each_point = [&](const auto& add) {
    add(results);
    std::ranges::for_each(results.later_points, add);
  };
  add_concepts_sheet(book, results.panel);
  for_each_point([&](const panel_figures& figures) { add_corrected_sheets(book, figures, words); });
  add_listed_table(book, "Scorecard", ranked_points_table(results), "");
  for_each_point([&](const panel_figures& figures) { add_scorecard_sheet(book, figures, words); });
  for_each_point([&](const panel_figures& figures) {
    add_sample_sheet(book, figures, words);
    add_banner_sheets(book, figures, words);
    add_open_answers_sheet(book, figures, words);
    add_position_sheet(book, figures, words, summary);
  });
  add_listed_table(book, "Fieldwork", fieldwork_table(results), point_caption(results));
  book.save({"tables.xlsx", files});
}

}  // namespace understudy::panel
