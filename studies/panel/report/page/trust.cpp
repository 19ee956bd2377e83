#include "studies/panel/report/page/trust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <span>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/page/wording.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t validated_questions_max = 30;

constexpr std::string_view noise_caveat =
    "Letters, p-values and intervals describe only the simulation's own noise, and not its distance from "
    "real people, which may be far larger.";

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

}  // namespace

std::string agreement_sentence(const panel_results& results) {
  if (results.validation.empty() || results.validation.front().method != "persona") {
    return "";
  }
  const auto group = group_by_question(results.validation).front();
  const auto& first = group.front();
  auto text = fmt::format(
      "Against {}, the panel's {} is {}.",
      first.is_back_test ? "the stars of " + counted(first.real_answers, "held-out review")
                         : fmt::format("{} to {}", counted(first.real_answers, "real answer"),
                                       report_wording{results.panel}.quoted(first.question)),
      first.question.is_numeric() ? "KS similarity" : "overlap", report::format_mean(first.similarity));
  for (const auto& result : group) {
    if (result.method == "no-persona") {
      text += fmt::format(" With no persona it is {}.", report::format_mean(result.similarity));
    } else if (result.method == "uniform") {
      text += fmt::format(" Answers at random get {}.", report::format_mean(result.similarity));
    }
  }
  return text;
}

std::string trust_statement(const panel_results& results) {
  return fmt::format(
      "{} {}",
      results.validation.empty()
          ? "This panel is unvalidated: a language model gave these answers, and no real person "
            "checked these figures."
          : "A language model gave these answers. See how far they are from real people's "
            "before you rely on them.",
      noise_caveat);
}

report::chapter trust_overview(const panel_results& results) {
  auto agreement = agreement_sentence(results);
  if (!agreement.empty()) {
    const auto checked = std::ranges::count_if(results.validation, [](const validation_result& each) {
      return each.method == "persona" && !each.is_back_test;
    });
    agreement += " A perfect match would be 1.";
    if (checked < std::ssize(results.questions)) {
      agreement += fmt::format(" Real answers check {} of {}.", checked,
                               counted(results.questions.size(), "question"));
    }
  }
  return {.title = "How far to trust it",
          .blocks = {report::paragraph{trust_statement(results), report::paragraph::style::notice},
                     report::paragraph{agreement}},
          .is_half_width = true};
}

std::optional<report::chapter> validation_chapter(const panel_results& results) {
  using style = report::paragraph::style;
  if (results.validation.empty()) {
    return std::nullopt;
  }
  const report_wording words{results.panel};
  report::chapter chapter{
      .title = "Against real people",
      .blocks = {report::paragraph{
          "Similarity is KS similarity, or for options their overlap: 1 means the same distribution. The "
          "errors are absolute, of the mean answer and of each person's own. Concept ranking is Spearman's "
          "correlation of the concepts' means. The personas earn their cost only if the panel beats the "
          "model "
          "with no persona, answers at random, and usual stars, which are each consumer's earlier mean.",
          style::quiet}}};
  const auto groups = group_by_question(results.validation);
  for (const auto group : groups | std::views::take(validated_questions_max)) {
    const auto& first = group.front();
    const auto title = first.is_back_test ? "The stars of held-out reviews"
                                          : fmt::format("{} {}", words.number(first.question),
                                                        words.title(first.question, 300));
    chapter.blocks.insert(chapter.blocks.end(), {report::paragraph{title, style::heading},
                                                 real_shares_chart(group, words), closeness_table(group)});
  }
  if (groups.size() > validated_questions_max) {
    chapter.blocks.emplace_back(
        report::paragraph{fmt::format("summary.json has {}.",
                                      counted(groups.size() - validated_questions_max, "more question")),
                          style::quiet});
  }
  return chapter;
}

}  // namespace understudy::panel
