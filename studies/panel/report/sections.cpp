#include "studies/panel/report/sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/layout.hpp"

namespace understudy::panel {
namespace {

/// These keep the page small. summary.json has the rest.
constexpr std::size_t table_rows_max = 120;
constexpr std::size_t cross_tabs_max = 60;
constexpr std::size_t theme_quotes_max = 2;

/// Empty if the table has only its headings.
report::section make_section(std::string subject, std::vector<report::table_row> rows,
                             std::string explanation, bool in_terminal) {
  if (rows.size() <= 1) {
    return {};
  }
  report::result_table table{std::move(subject), std::move(rows)};
  const auto base = std::ranges::find(table.rows.front(), "n") - table.rows.front().begin();
  if (std::ranges::any_of(table.rows, [&](const report::table_row& row) {
        return base < std::ssize(row) && row[base].ends_with('*');
      })) {
    table.note = fmt::format("* A small base: fewer than {} people.", small_base_threshold);
  }
  if (table.rows.size() > table_rows_max + 1) {
    table.note +=
        fmt::format(" summary.json has {} more.", counted(table.rows.size() - table_rows_max - 1, "row"));
    table.rows.resize(table_rows_max + 1);
  }
  return {std::move(table), {}, std::move(explanation), in_terminal, true};
}

report::section results_section(const question_summary& figures, const report::run_summary& summary) {
  static const std::map<std::string, std::string_view> ratings{
      {"similarity", " Answers were in words, and are rated by their likeness to the anchors."},
      {"respondent",
       " Neither similarity nor this model could rate plain statements, so the answers in words are not "
       "rated: each respondent was also asked for a point."},
      {"model",
       " Answers were in words, which the model then placed on the scale, since rating by similarity could "
       "not be shown to work."}};
  const auto& question = figures.question;
  const result_layout layout{question, figures.results};
  auto result =
      make_section(fmt::format("{}: {}", question.id, abbreviate(question.text, 300)), layout.rows(),
                   fmt::format("In brackets are {}s.{}", summary.interval_name(),
                               figures.rated_by ? ratings.at(*figures.rated_by) : ""),
                   true);
  result.figures = {layout.figure()};
  return result;
}

report::section dispositions_section(const question_summary& figures) {
  return make_section(figures.question.id + ": who answered", disposition_rows(figures),
                      "Some gave no usable answer. missing.jsonl and the failures below have the reasons.",
                      false);
}

report::section cross_tab(const question_summary& figures, const std::string& column) {
  std::vector<answer_summary> results;
  std::ranges::copy_if(figures.segments, std::back_inserter(results),
                       [&](const answer_summary& answers) { return answers.group.value().column == column; });
  const result_layout layout{figures.question, results, column};
  auto result = make_section(
      fmt::format("{} by {}", figures.question.id, column), layout.rows(),
      figures.question.is(survey::question_type::rank) ? "The share that ranked each first." : "", false);
  result.figures = {layout.figure()};
  return result;
}

report::section comparisons_section(const question_summary& figures, double significance) {
  const auto& question = figures.question;
  const auto in_points = [](std::optional<double> gap) {
    return gap ? fmt::format("{:.0f}", 100 * *gap) : "-";
  };
  std::vector<report::table_row> rows{
      {"concept", "against", "n", compares_shares(question) ? "lead in points" : "lead", "p"}};
  rows.reserve(1 + figures.comparisons.size());
  for (const auto& test : figures.comparisons) {
    rows.push_back(
        {test.concept_id, test.against, std::to_string(test.difference.n),
         report::with_interval(test.difference.mean, test.difference.bounds,
                               compares_shares(question) ? +in_points : report::format_mean),
         report::format_p(test.p.two_sided.holm).append(test.p.significant ? ", significant" : "")});
  }
  return make_section(
      question.id + ": concepts compared", std::move(rows),
      fmt::format("On the same people{}, by a paired t-test with Holm's correction. Significant is p < {}. "
                  "Unlike p, an interval does not allow for the other comparisons.",
                  question.has_options() && !question.across_concepts
                      ? fmt::format(", for \"{}\"", question.options.front())
                      : "",
                  to_text(significance)),
      false);
}

report::section themes_section(const question_summary& figures) {
  std::vector<report::table_row> rows{{"concept", "theme", "answers", "share", "in their words"}};
  for (const auto& entry : figures.themes) {
    std::vector<std::string> quotes(std::min(entry.quotes.size(), theme_quotes_max));
    for (std::size_t i = 0; i < quotes.size(); ++i) {
      quotes[i] = fmt::format("“{}” ({})", abbreviate(entry.quotes[i].text, 200), entry.quotes[i].user);
    }
    rows.push_back({entry.concept_id.value_or("all"), entry.name,
                    fmt::format("{} of {}", entry.count, entry.n), share_text(entry.share),
                    join(quotes, "\n")});
  }
  return make_section(figures.question.id + ": themes", std::move(rows),
                      "These are model-labelled. themes.jsonl has every coded answer with its respondent.",
                      false);
}

report::section quotes_section(const question_summary& figures) {
  std::vector<report::table_row> rows{{"concept", "respondent", "answer"}};
  for (const auto& result : figures.results) {
    for (const auto& [user, text] : result.quotes) {
      rows.push_back({result.concept_id.value_or("all"), user, text});
    }
  }
  return make_section(
      figures.question.id + ": in their words", std::move(rows),
      "The first in the results, not the best. `understudy chat RUN --as RESPONDENT` asks one for more.",
      false);
}

report::section validation_section(const std::vector<validation_result>& entries) {
  std::vector<report::table_row> rows{{"question", "method", "real answers", "similarity", "error of mean",
                                       "rating error", "concept ranking"}};
  std::vector<std::string> figures;
  std::vector<report::stacked_bar> bars;
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const auto question = entry->is_back_test ? stored_question::stars("held-out stars") : entry->question;
    rows.push_back(
        {question.id, entry->method, std::to_string(entry->real_answers),
         report::format_mean(entry->similarity), report::format_mean(entry->mean_error),
         report::with_interval(entry->rating_error.mean, entry->rating_error.bounds, report::format_mean),
         report::format_mean(entry->concept_ranking)});
    if (bars.empty()) {
      bars.push_back({"real", question.id, entry->real_shares});
    }
    bars.push_back({entry->method, question.id, entry->shares});
    // Each question's entries start with that of the personas.
    if (std::next(entry) == entries.end() || std::next(entry)->method == "persona") {
      figures.push_back(stacked_chart(question, std::exchange(bars, {})));
    }
  }
  auto result = make_section(
      "Against real people", std::move(rows),
      "Similarity is KS similarity, or for options their overlap: 1 means the same distribution. The errors "
      "are absolute, of the mean answer and of each person's own. Concept ranking is Spearman's correlation "
      "of the concepts' means. The personas earn their cost only if they beat no-persona; uniform, which "
      "answers at random; and usual-stars, which is each consumer's earlier mean.",
      true);
  result.figures = std::move(figures);
  return result;
}

}  // namespace

std::vector<report::section> panel_sections(const panel_results& results,
                                            const report::run_summary& summary) {
  std::vector<report::section> sections;
  std::size_t cross_tabs = 0;
  for (const auto& figures : results.questions) {
    sections.insert(sections.end(), {results_section(figures, summary), dispositions_section(figures),
                                     comparisons_section(figures, summary.significance)});
    for (const auto& segment : results.panel.segments) {
      if (!figures.question.is(survey::question_type::text) && cross_tabs++ < cross_tabs_max) {
        sections.push_back(cross_tab(figures, segment.column));
      }
    }
    sections.push_back(figures.themes.empty() ? quotes_section(figures) : themes_section(figures));
  }
  if (cross_tabs > cross_tabs_max) {
    sections.front().table.note +=
        fmt::format(" This page has the first {} cross-tabs, and summary.json all.", cross_tabs_max);
  }
  sections.push_back(validation_section(results.validation));
  return sections;
}

}  // namespace understudy::panel
