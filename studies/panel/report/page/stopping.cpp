#include "studies/panel/report/page/stopping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/stopping.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {
namespace {

using stopped_figure = stopping_summary::figure;

const stored_question& deciding_question(const panel_results& results) {
  return results.panel.questions.at(results.stopping->plan.question);
}

std::string value_text(const stopped_figure& figure) {
  return format_figure(figure.row.kind, figure.value.mean);
}

/// Such as "a mean of 3.40" or "54% for “Yes”".
std::string named_value(const stopped_figure& figure, const stored_question& question) {
  switch (figure.row.kind) {
    case measure_kind::mean:
      return "a mean of " + value_text(figure);
    case measure_kind::nps:
      return "a Net Promoter Score of " + value_text(figure);
    default:
      return fmt::format(
          "{}{}{}", figure.row.kind == measure_kind::mean_rank ? "a mean rank of " : "", value_text(figure),
          question.across_concepts ? "" : fmt::format(" for “{}”", short_label(figure.row.label)));
  }
}

std::string ends_text(const stopped_figure& figure) {
  const auto& ends = figure.value.bounds.shown();
  return ends ? fmt::format("{} to {}", format_figure(figure.row.kind, ends->first),
                            format_figure(figure.row.kind, ends->second))
              : "-";
}

std::string margin_text(const stopping_summary& stopping, double margin) {
  return stopping.figures.front().row.is_share() ? fmt::format("{:.3g} points", 100 * margin)
                                                 : fmt::format("{:.3g}", margin);
}

struct lead_verdict {
  bool is_clear = true;
  std::string words = "that lead is clear";
};

lead_verdict verdict_on(const question_summary& summary, const std::string& first,
                        const std::string& second) {
  if (summary.stopping->reason == metrics::stop_reason::leader) {
    return {};
  }
  const auto test =
      std::ranges::find(summary.comparisons, std::set{first, second},
                        [](const concept_test& pair) { return std::set{pair.concept_id, pair.against}; });
  return {test->p.significant,
          fmt::format("that gap is {}significant ({})", test->p.significant ? "" : "not ",
                      report::format_p(test->p.two_sided.holm, "p "))};
}

/// Why it stopped where it did, after "The panel".
std::string stop_clause(const stopping_summary& stopping) {
  const auto& design = stopping.plan.design;
  const auto everybody = counted(design.people, "respondent");
  if (!stopping.reason) {
    return fmt::format("has not stopped yet: its rule has seen {} of up to {}", stopping.people(), everybody);
  }
  const auto reached = margin_text(stopping, stopping.looks.back().margin);
  if (stopping.reason == metrics::stop_reason::whole_sample) {
    return fmt::format("went through all {}{}{}", everybody,
                       design.seeks_leader ? " with no clear leader" : "",
                       design.margin ? fmt::format(", and reached a margin of {} where {} was wanted",
                                                   reached, margin_text(stopping, design.margin.value()))
                                     : "");
  }
  return fmt::format("stopped after {} of up to {}, when {}", stopping.people(), everybody,
                     stopping.reason == metrics::stop_reason::leader
                         ? "the leader was clear"
                         : fmt::format("the margin was down to {}{}", reached,
                                       design.seeks_leader ? " with no clear leader" : ""));
}

}  // namespace

std::string stopping_headline(const question_summary& summary, const stored_panel& panel) {
  const report_wording words{panel};
  const auto& question = summary.question;
  const auto& figures = summary.stopping->figures;
  const auto& first = figures.front();
  if (!first.value.mean) {
    return fmt::format("The stopping rule has seen no answer to {}.", words.quoted(question));
  }
  if (figures.size() == 1 || !first.concept_id || !figures[1].value.mean) {
    return fmt::format(
        "{}{} has {}, in an interval of {} that allows for repeated looks. That is simulated and unchecked.",
        first.concept_id ? fmt::format("For {}, ", words.concept_name(*first.concept_id)) : "",
        words.quoted(question), named_value(first, question), ends_text(first));
  }
  const auto& second = figures[1];
  const auto& leader = *first.concept_id;
  const auto& next = second.concept_id.value();
  if (first.value.mean == second.value.mean) {
    return fmt::format("{} and {} are level on {}, each with {}. Those figures are simulated.",
                       words.concept_name(leader), words.concept_name(next), words.quoted(question),
                       named_value(first, question));
  }
  const auto verdict = verdict_on(summary, leader, next);
  const auto* const verb = summary.stopping->plan.design.lowest_wins ? "is lowest" : "leads";
  return fmt::format(
      "{} {} against {} for {}. Among simulated respondents, and allowing for repeated looks, {}.",
      words.contest_opening(question, leader, verdict.is_clear ? verb : ""), named_value(first, question),
      value_text(second), words.concept_name(next), verdict.words);
}

std::string stopping_statement(const panel_results& results) {
  const auto& stopping = *results.stopping;
  std::vector sentences{fmt::format("The panel {}.", stop_clause(stopping))};
  const auto dropped = std::ranges::count_if(stopping.figures, [&](const stopped_figure& figure) {
    return figure.ruled_out_at.value_or(stopping.people()) < stopping.people();
  });
  if (stopping.plan.drops_concepts && dropped > 0) {
    sentences.push_back(fmt::format("It dropped {} that could not win, so {} a smaller base.",
                                    counted(dropped, "concept"),
                                    dropped == 1 ? "that one has" : "those have"));
  }
  if (stopping.saved() > 0.0) {
    sentences.push_back(
        fmt::format("That saved {} of the interviewing.", report::format_percent(stopping.saved())));
  }
  sentences.emplace_back(
      "The margin of this rule is the simulation's own noise, and not its error against real people, which "
      "more "
      "simulated respondents would not lessen.");
  return join(sentences, " ");
}

std::string stopping_tests_note(const panel_results& results) {
  const auto& stopping = *results.stopping;
  return fmt::format(
      "The intervals of {}{} allow for the repeated looks, and so are wider than a fixed sample's.{} Those "
      "of "
      "segments and of other questions are a fixed sample's, and may overstate what goes with the stop.",
      report_wording{results.panel}.number(deciding_question(results)),
      stopping.plan.are_concepts && stopping.figures.size() > 1 ? ", and its tests between concepts," : "",
      deciding_question(results).is_per_concept() && stopping.figures.size() > 1
          ? fmt::format(" Only its row “{}” is tested between concepts.",
                        short_label(stopping.figures.front().row.label))
          : "");
}

report::result_table stopping_table(const panel_results& results) {
  const auto& stopping = *results.stopping;
  const auto& design = stopping.plan.design;
  const auto& question = deciding_question(results);
  const report_wording words{results.panel};
  report::result_table table{
      "At the last look",
      {{stopping.plan.are_concepts ? "Concept" : "Measure", "Base",
        question.is_per_concept() ? short_label(stopping.figures.front().row.label) : "Figure", "Interval"}},
      fmt::format("With {:g}% confidence, all these intervals of the simulation's own noise hold together.",
                  100 * (1 - design.significance))};
  if (design.seeks_leader) {
    table.rows.front().emplace_back("Ruled out after");
  }
  for (const auto& figure : stopping.figures) {
    auto& row = table.rows.emplace_back();
    row = {figure.concept_id ? words.concept_name(*figure.concept_id) : short_label(figure.row.label),
           std::to_string(figure.value.n), value_text(figure), ends_text(figure)};
    if (design.seeks_leader) {
      row.push_back(figure.ruled_out_at ? std::to_string(*figure.ruled_out_at) : "-");
    }
  }
  return table;
}

report::chapter stopping_chapter(const panel_results& results) {
  using style = report::paragraph::style;
  const auto& stopping = *results.stopping;
  const auto table = stopping_table(results);
  std::vector<report::table_row> looks{{"Respondents", "Margin", "Still in the running"}};
  looks.reserve(1 + stopping.looks.size());
  for (const auto& [people, margin, remaining] : stopping.looks) {
    looks.push_back({std::to_string(people), margin_text(stopping, margin), std::to_string(remaining)});
  }
  for (auto& row : looks) {
    row.resize(stopping.plan.design.seeks_leader ? 3 : 2);
  }
  return {.title = "When it stopped",
          .blocks = {report::paragraph{stopping_statement(results), style::notice},
                     report::figure_table::of(table.rows),
                     report::paragraph{fmt::format("{} {}", table.note, stopping_tests_note(results)),
                                       style::quiet}},
          .folds = {{"Each look", {report::figure_table::of(looks, 0)}}}};
}

}  // namespace understudy::panel
