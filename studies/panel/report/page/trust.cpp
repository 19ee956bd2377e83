#include "studies/panel/report/page/trust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>
#include <span>
#include <vector>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/basis.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/validity_tables.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t validated_questions_max = 30;

constexpr std::size_t open_rows_max = 60;
constexpr std::size_t folded_rows_max = 300;

constexpr std::string_view noise_caveat =
    "Letters and p-values of simulated figures describe only the simulation's own noise, and not its "
    "distance from real people, which may be far larger.";

/// One question's results, a method each.
using validation_group = std::span<const validation_result>;

/// Each question's results start with that of the personas.
std::vector<validation_group> group_by_question(const std::vector<validation_result>& results) {
  std::vector<validation_group> groups;
  for (auto first = results.begin(); first != results.end();) {
    const auto last =
        std::ranges::find(std::next(first), results.end(), "persona", &validation_result::method);
    groups.emplace_back(first, last);
    first = last;
  }
  return groups;
}

std::string method_name(const std::string& method) {
  static const std::map<std::string, std::string> names{{"persona", "The panel"},
                                                        {"no-persona", "No persona"},
                                                        {"uniform", "At random"},
                                                        {"usual-stars", "Usual stars"}};
  return names.contains(method) ? names.at(method) : method;
}

report::figure_table closeness_table(validation_group group) {
  std::vector<report::table_row> rows{
      {"", "Real answers", "Similarity", "Error of the mean", "Rating error", "Concept ranking"}};
  rows.reserve(1 + group.size());
  for (const auto& entry : group) {
    rows.push_back(
        {method_name(entry.method), std::to_string(entry.real_answers), report::format_mean(entry.similarity),
         report::format_mean(entry.mean_error),
         report::with_interval(entry.rating_error.mean, entry.rating_error.bounds, report::format_mean),
         report::format_mean(entry.concept_ranking)});
  }
  return report::figure_table::of(rows);
}

/// Each answer's share among the real people, and by each method.
report::figure_table real_shares_chart(validation_group group, const report_wording& words) {
  constexpr std::size_t answers_max = 30;
  const auto& first = group.front();
  const auto question = first.is_back_test ? stored_question::stars("") : first.question;
  const auto names = question.answer_names();
  report::figure_table chart{.headings = {{}, {"Real people"}}};
  std::vector columns{&first.real_shares};
  for (const auto& entry : group) {
    chart.headings.push_back({method_name(entry.method)});
    columns.push_back(&entry.shares);
  }
  for (std::size_t index = 0; index < std::min({names.size(), first.real_shares.size(), answers_max});
       ++index) {
    auto& cells = chart.rows.emplace_back().cells;
    cells.push_back({words.option(question, names[index])});
    for (const auto* shares : columns) {
      const auto share = index < shares->size() ? std::optional{(*shares)[index]} : std::nullopt;
      cells.push_back({.text = report::format_percent(share), .bar = share});
    }
  }
  return chart;
}

std::string listed_text(const listed_table::figure& figure) {
  if (figure.shown_as == listed_table::format::count) {
    return std::to_string(std::lround(figure.value.value_or(0)));
  }
  return figure.shown_as == listed_table::format::percent ? report::format_percent(figure.value)
                                                          : report::format_mean(figure.value);
}

/// The table and its note, or nothing if it has no rows.
std::vector<report::block> listed_blocks(const listed_table& listed, std::size_t rows_max) {
  if (listed.rows.empty()) {
    return {};
  }
  auto table = report::figure_table::of({listed.headings}, listed.rows.front().labels.size());
  for (const auto& [labels, figures] : listed.rows | std::views::take(rows_max)) {
    auto& cells = table.rows.emplace_back().cells;
    std::ranges::transform(labels, std::back_inserter(cells),
                           [](const std::string& label) { return report::figure_table::cell{label}; });
    std::ranges::transform(figures, std::back_inserter(cells), [](const listed_table::figure& figure) {
      return report::figure_table::cell{.text = listed_text(figure), .bar = figure.bar};
    });
  }
  return {std::move(table), report::paragraph{listed.rows.size() > rows_max
                                                  ? fmt::format("{} {}", listed.note, rest_in_workbook)
                                                  : listed.note,
                                              report::paragraph::style::quiet}};
}

/// The distributions and the measures of `validation`, for a back-test or else for the questions.
std::vector<report::block> shape_blocks(const panel_view& view, bool is_back_test) {
  using style = report::paragraph::style;
  auto groups = group_by_question(view.results.validation);
  std::erase_if(groups, [&](validation_group group) { return group.front().is_back_test != is_back_test; });
  if (groups.empty()) {
    return {};
  }
  std::vector<report::block> blocks;
  for (const auto group : groups | std::views::take(validated_questions_max)) {
    const auto& question = group.front().question;
    const auto title =
        is_back_test ? "The stars of held-out reviews"
                     : fmt::format("{} {}", view.words.number(question), view.words.title(question, 300));
    blocks.insert(blocks.end(), {report::paragraph{title, style::heading},
                                 real_shares_chart(group, view.words), closeness_table(group)});
  }
  blocks.emplace_back(report::paragraph{
      fmt::format("Similarity is KS similarity, or for options their overlap: 1 means the same distribution. "
                  "It flatters, since random answers often score well. The errors are absolute, of the mean "
                  "answer and of each person's own. Concept ranking is Spearman's correlation of the "
                  "concepts' means.{}{}",
                  is_back_test ? " Usual stars are each consumer's earlier mean." : "",
                  groups.size() > validated_questions_max ? " summary.json has the other questions." : ""),
      style::quiet});
  return blocks;
}

void add_scorecard_blocks(report::chapter& chapter, const panel_view& view, const validity_scorecard& card) {
  using style = report::paragraph::style;
  auto& blocks = chapter.blocks;
  if (!view.results.point.empty()) {
    blocks.emplace_back(report::paragraph{with_point(view.results.point) + ", but for the ranked points."});
  }
  for (const auto& table :
       {contenders_table(card), ranked_points_table(view.results), real_figures_table(card, view.words)}) {
    blocks.emplace_back(report::paragraph{table.rows.empty() ? "" : table.title, style::heading});
    std::ranges::move(listed_blocks(table, open_rows_max), std::back_inserter(blocks));
  }
  blocks.insert(
      blocks.end(),
      {report::paragraph{transfer_sentence(card)}, report::paragraph{"The verdict", style::heading},
       report::paragraph{"Levels are the means and shares themselves, "
                         "ranking is the order of concepts or questions, and segments are the differences "
                         "between groups.",
                         style::quiet},
       report::paragraph{verdict_sentences(card), style::notice}});
  for (const auto& table :
       {real_segments_table(card, view.words), question_measures_table(card, view.words)}) {
    chapter.folds.push_back({table.title, listed_blocks(table, folded_rows_max)});
  }
  chapter.folds.push_back({"The distributions, and measures of their shape", shape_blocks(view, false)});
}

std::string checked_statement(const panel_results& results, const validity_scorecard& card) {
  const auto corrected =
      std::ranges::count_if(results.questions, [](const auto& each) { return each.corrected != nullptr; });
  const bool is_mixed = std::ranges::any_of(results.questions, [](const question_summary& each) {
    return each.corrected && !std::ranges::all_of(places_in(each), &result_place::is_corrected);
  });
  auto text = corrected == 0
                  ? "All figures are simulated: none of the panel's people gave real answers to correct them."
                  : fmt::format("Real answers correct {} of {}{}.", corrected,
                                counted(results.questions.size(), "question"),
                                is_mixed ? ", though not for every concept" : "");
  if (corrected > 0) {
    text += card.imbalances.empty()
                ? " The corrected intervals hold if the real respondents are a random draw from the panel."
                : " The real respondents do not look like a random draw from the panel, so the corrected "
                  "figures may be biased.";
  }
  return fmt::format("{} {}", text, verdict_sentences(card));
}

/// For the middle one of the plans.
std::string needed_people_sentence(const panel_results& results) {
  if (results.plans.empty() || results.questions.empty()) {
    return "";
  }
  const auto& plan = results.plans[results.plans.size() / 2];
  return fmt::format(" Correcting a share to within {:g} points would take {}{}.", 100 * plan.margin,
                     counted(plan.real_answers, "real respondent"),
                     results.panel.concepts.size() > 1 ? " for each concept" : "");
}

}  // namespace

std::string back_test_sentence(const panel_results& results) {
  const auto groups = group_by_question(results.validation);
  const auto group = std::ranges::find_if(groups, [](validation_group each) {
    return each.front().is_back_test && each.front().method == "persona";
  });
  if (group == groups.end()) {
    return "";
  }
  auto text = fmt::format("Against the stars of {}, the panel's KS similarity is {}.",
                          counted(group->front().real_answers, "held-out review"),
                          report::format_mean(group->front().similarity));
  for (const auto& result : *group) {
    if (result.method == "no-persona") {
      text += fmt::format(" With no persona it is {}.", report::format_mean(result.similarity));
    } else if (result.method == "uniform") {
      text += fmt::format(" Answers at random get {}.", report::format_mean(result.similarity));
    }
  }
  return text;
}

std::string trust_statement(const panel_results& results) {
  if (results.card) {
    return checked_statement(results, results.card.value());
  }
  const auto* const source =
      results.panel.is_imported ? "these answers are simulated" : "a language model gave these answers";
  return fmt::format(
      "{} {}{}",
      results.validation.empty()
          ? fmt::format("This panel is unvalidated: {}, and no real person checked these figures.", source)
          : fmt::format("Only a back-test on reviews checks this panel: {}.", source),
      noise_caveat, needed_people_sentence(results));
}

report::chapter trust_overview(const panel_view& view) {
  using style = report::paragraph::style;
  const auto& results = view.results;
  report::chapter chapter{.title = "How far to trust it",
                          .blocks = {report::paragraph{trust_statement(results), style::notice},
                                     report::paragraph{back_test_sentence(results)}},
                          .is_half_width = true};
  if (view.lead != nullptr && results.card) {
    chapter.blocks.emplace_back(
        report::paragraph{fmt::format("{}: {}", view.words.number(view.lead->question),
                                      basis_sentences(places_in(*view.lead), results, view.words))});
  }
  return chapter;
}

std::optional<report::chapter> validation_chapter(const panel_view& view) {
  report::chapter chapter{.title = "Against real people", .blocks = shape_blocks(view, true)};
  if (view.results.card) {
    add_scorecard_blocks(chapter, view, view.results.card.value());
  }
  return chapter.blocks.empty() ? std::nullopt : std::optional{std::move(chapter)};
}

report::chapter fieldwork_chapter(const panel_results& results) {
  const auto table = fieldwork_table(results);
  return {.title = table.title, .blocks = listed_blocks(table, open_rows_max)};
}

}  // namespace understudy::panel
