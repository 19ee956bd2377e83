#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/text.hpp"
#include "report/outline.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/page/concepts.hpp"
#include "studies/panel/report/page/detail.hpp"
#include "studies/panel/report/page/prices.hpp"
#include "studies/panel/report/page/questions.hpp"
#include "studies/panel/report/page/sample.hpp"
#include "studies/panel/report/page/scorecard.hpp"
#include "studies/panel/report/page/stopping.hpp"
#include "studies/panel/report/page/trust.hpp"
#include "studies/panel/report/price/findings.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {
namespace {

/// These bound the page's size, whatever the number of questions, options and segments.
constexpr std::size_t question_chapters_max = 100;
constexpr std::size_t open_elements_max = 10'000;
constexpr std::ptrdiff_t folded_elements_max = 20'000;
/// The first page and the terminal show this many price questions.
constexpr std::size_t leading_prices_max = 3;

/// The first question, with the rest of its grid.
question_group first_group_of(question_group questions) {
  const auto& grid = questions.front().question.grid;
  const auto end = std::ranges::find_if(questions.subspan(1), [&](const question_summary& each) {
    return !grid || !each.question.grid || each.question.grid->id != grid->id;
  });
  return questions.first(end - questions.begin());
}

void add_question_chapters(const panel_view& view, const report::run_summary& summary,
                           std::vector<report::chapter>& chapters) {
  question_group rest{view.results.questions};
  std::size_t open_elements = 0;
  auto folded_elements_left = folded_elements_max;
  while (!rest.empty() && chapters.size() < question_chapters_max && open_elements < open_elements_max) {
    const auto group = first_group_of(rest);
    auto& chapter = chapters.emplace_back(question_chapter(view, group));
    chapter.folds = question_folds(view, group, summary, folded_elements_left);
    open_elements += report::count_elements(chapter.blocks);
    rest = rest.subspan(group.size());
  }
  if (!rest.empty()) {
    chapters.push_back({.title = counted(rest.size(), "more question"),
                        .blocks = {report::paragraph{
                            fmt::format("This page has no room for {} and the questions after it. {}",
                                        view.words.number(rest.front().question), rest_in_workbook)}}});
  }
}

/// It leaves out the one that is the headline.
void add_price_overview(const panel_view& view, std::vector<report::chapter>& overview) {
  report::chapter chapter{.title = "Price"};
  for (const auto& each : view.results.prices | std::views::take(leading_prices_max) |
                              std::views::drop(view.lead == nullptr ? 1 : 0)) {
    chapter.blocks.emplace_back(report::paragraph{
        fmt::format("{}: {}", view.words.group_number(each.first_row), price_finding(each, view.words))});
  }
  if (!chapter.blocks.empty()) {
    overview.push_back(std::move(chapter));
  }
}

report::chapter reading_chapter(const panel_view& view, double significance) {
  std::vector<report::table_row> ids{{"Number", "Id in the data files"}};
  ids.reserve(1 + view.results.questions.size());
  for (const auto& summary : view.results.questions) {
    ids.push_back({view.words.number(summary.question), short_label(summary.question.id)});
  }
  return {
      .title = "How to read the figures",
      .blocks = {report::paragraph{fmt::format(
          "{}A letter after a figure says that it "
          "is significantly higher than the figure with that letter under the same heading, or for a mean "
          "rank better, at p < {} with Holm's correction. A base marked * is under {} after any "
          "weighting, and gets no letters. Top two is the share who chose one of a scale's two highest "
          "points. The Net Promoter Score (NPS) is the percentage of promoters minus that of detractors. "
          "tables.xlsx has every table, and respondents.sav every answer.",
          view.results.card
              ? fmt::format(
                    "A corrected figure is that of the real respondents, adjusted by how the simulated "
                    "answers "
                    "and the attributes of the whole panel differ from theirs. It has a {:g}% interval, and "
                    "its base counts real people. Their worth is how many real respondents alone would be as "
                    "precise. Any other figure is simulated. Its plausible range, if it has one, assumes "
                    "that "
                    "the question is like the checked ones. ",
                    100 * (1 - significance))
              : "A base counts the simulated respondents behind a figure. ",
          to_text(significance), banner_table::tested_base_min)}},
      .folds = {{"The questions in the data files", {report::figure_table::of(ids, 2)}}}};
}

}  // namespace

void panel_results::add_sections(const report::run_summary& summary,
                                 std::vector<report::section>& sections) const {
  sections.clear();
  const panel_view view{*this, summary.significance};
  if (auto [table, note] = make_scorecard(view, 48); !table.rows.empty()) {
    sections.push_back({.table = {"Scorecard", table.as_text(), std::move(note)}, .is_titled = true});
  }
  if (stopping) {
    sections.push_back({.table = stopping_table(*this), .is_titled = true});
  }
  for (const auto& each : prices | std::views::take(leading_prices_max)) {
    sections.push_back({.table = price_table(view, each), .is_titled = true});
  }
}

void panel_results::add_outline(const report::run_summary& summary, report::outline& page) const {
  const panel_view view{*this, summary.significance};
  page.kind = panel.concepts.empty() ? "A survey of simulated respondents"
                                     : "A concept test with simulated respondents";
  page.headline = headline_of(*this);
  if (!panel.concepts.empty()) {
    page.overview.push_back(concepts_overview(view));
  }
  if (auto [table, note] = make_scorecard(view, view.shown_concepts.size() > 4 ? 48 : 90);
      !table.rows.empty()) {
    page.overview.push_back(
        {.title = "Scorecard",
         .blocks = {std::move(table), report::paragraph{std::move(note), report::paragraph::style::quiet}}});
  }
  add_price_overview(view, page.overview);
  page.overview.push_back(sample_overview(view, summary.run));
  page.overview.push_back(trust_overview(view));

  if (stopping) {
    page.chapters.push_back(stopping_chapter(*this));
  }
  add_question_chapters(view, summary, page.chapters);
  for (const auto& chapter : {concepts_chapter(view), validation_chapter(view)}) {
    if (chapter) {
      page.chapters.push_back(chapter.value());
    }
  }
  if (!questions.empty()) {
    page.chapters.push_back(fieldwork_chapter(*this));
    page.chapters.push_back(reading_chapter(view, summary.significance));
  }
}

}  // namespace understudy::panel
