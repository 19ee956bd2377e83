#include "studies/panel/report/page/detail.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/stopping.hpp"

namespace understudy::panel {
namespace {

using block_list = std::vector<report::block>;

constexpr std::size_t detail_rows_max = 120;

report::paragraph small_print(std::string text) {
  return {std::move(text), report::paragraph::style::quiet};
}

/// Nothing if `rows` has only the headings.
block_list noted_table(std::vector<report::table_row> rows, std::size_t word_columns, std::string note) {
  if (rows.size() <= 1) {
    return {};
  }
  if (rows.size() > detail_rows_max + 1) {
    note += fmt::format(" summary.json has {}.", counted(rows.size() - detail_rows_max - 1, "more row"));
    rows.resize(detail_rows_max + 1);
  }
  return {report::figure_table::of(rows, word_columns), small_print(std::move(note))};
}

void add_titled(block_list& blocks, const std::string& title, block_list more) {
  if (!more.empty()) {
    blocks.emplace_back(report::paragraph{title, report::paragraph::style::heading});
    std::ranges::move(more, std::back_inserter(blocks));
  }
}

std::string concept_or(const panel_view& view, const std::optional<std::string>& id, const char* otherwise) {
  return id ? view.words.concept_name(id.value()) : otherwise;
}

block_list banner_detail(const panel_view& view, const question_summary& summary, bool is_corrected) {
  block_list blocks;
  for (const auto& table : summary.tables) {
    const auto index = view.results.panel.concept_index_of(table.concept_id);
    if (table.columns_are == banner_table::layout::concepts) {
      add_titled(blocks, "By concept", banner_blocks(view.plain_by_concept(summary), false));
    } else if (std::ranges::count(view.shown_results(summary), index) > 0 &&
               (!is_corrected || summary.results.at(index).n > 0) &&
               (table.columns.size() > 1 || summary.results.size() == 1)) {
      const auto* const by = table.columns_are == banner_table::layout::sweep ? "setting" : "segment";
      add_titled(blocks, fmt::format("{}, by {}", concept_or(view, table.concept_id, "Everybody"), by),
                 banner_blocks(view.named(table, summary.question), false));
    }
  }
  return blocks;
}

block_list comparison_detail(const panel_view& view, const question_summary& summary, bool is_corrected) {
  const auto& question = summary.question;
  const auto* const decisive = summary.stopping ? &summary.stopping->figures.front().row : nullptr;
  const bool compares_shares =
      decisive != nullptr
          ? decisive->is_share()
          : question.has_options() && !(question.across_concepts && question.is(survey::question_type::rank));
  const auto in_points = [](std::optional<double> gap) {
    return gap ? fmt::format("{:.0f}", 100 * gap.value()) : "-";
  };
  std::vector<report::table_row> rows{
      {"Concept", "Against", "Base", compares_shares ? "Lead in points" : "Lead", "p"}};
  rows.reserve(1 + summary.comparisons.size());
  for (const auto& test : summary.comparisons) {
    if (is_corrected && test.difference.n == 0) {
      continue;
    }
    rows.push_back(
        {view.words.concept_name(test.concept_id), view.words.concept_name(test.against),
         std::to_string(test.difference.n),
         report::with_interval(test.difference.mean, test.difference.bounds,
                               compares_shares ? +in_points : report::format_mean),
         report::format_p(test.p.two_sided.holm).append(test.p.significant ? ", significant" : "")});
  }
  if (decisive != nullptr) {
    return noted_table(
        std::move(rows), 2,
        fmt::format("{}Significant is p < {}. Both p and the intervals allow for the repeated looks and for "
                    "the other comparisons, and count only the simulation's own noise. A pair's base ends "
                    "where either was ruled out.",
                    question.across_concepts ? "" : fmt::format("For “{}”. ", short_label(decisive->label)),
                    to_text(view.significance)));
  }
  return noted_table(
      std::move(rows), 2,
      fmt::format(
          "{}Significant is p < {}, with Holm's correction. Unlike p, an interval does not allow for "
          "the other comparisons.{}",
          question.has_options() && !question.across_concepts
              ? fmt::format("For the answer “{}”. ", short_label(question.options.front()))
              : "",
          to_text(view.significance),
          is_corrected ? " The base counts real answers." : " Both count only the simulation's own noise."));
}

/// Each main figure's name, and the figure with its interval.
report::headed_cells figures_with_intervals(const report_wording& words, const stored_question& question,
                                            const answer_summary& answers) {
  const auto share_text = [](const report::share_estimate& value) {
    return report::with_interval(value.share, value.bounds, report::format_percent);
  };
  const auto mean_text = [](const report::estimate& value) {
    return report::with_interval(value.mean, value.bounds, report::format_mean);
  };
  report::headed_cells cells;
  if (question.is_numeric()) {
    cells.emplace_back("Mean", mean_text(answers.mean));
  }
  if (answers.nps) {
    cells.emplace_back("NPS", mean_text(answers.nps.value()));
  } else if (answers.top_two_box) {
    cells.emplace_back("Top two", share_text(answers.top_two_box.value()));
  }
  for (std::size_t index = 0; question.has_options() && index < answers.distribution.size(); ++index) {
    const auto& entry = answers.distribution[index];
    cells.emplace_back(measure_label({measure_kind::option, words.option(question, question.options[index])},
                                     question.is(survey::question_type::rank)),
                       entry.amount ? mean_text(entry.amount.value()) : share_text(entry));
  }
  return cells;
}

block_list interval_detail(const panel_view& view, const question_summary& summary, const std::string& name,
                           bool is_corrected) {
  std::vector<report::table_row> rows{{"", "Measure", "Figure"}};
  for (const auto index : view.shown_results(summary)) {
    const auto& answers = summary.results[index];
    if (is_corrected && answers.n == 0) {
      continue;
    }
    auto label = concept_or(view, answers.concept_id, "Total");
    for (const auto& [heading, figure] : figures_with_intervals(view.words, summary.question, answers)) {
      rows.push_back({std::exchange(label, ""), heading, figure});
    }
  }
  return noted_table(std::move(rows), 2,
                     fmt::format("In brackets are {}s{}.", name,
                                 is_corrected ? " for the real figure"
                                              : " of the simulation's own noise. They are not its error, and "
                                                "seldom hold the real figure"));
}

block_list quote_detail(const panel_view& view, const question_summary& summary) {
  std::vector<report::table_row> rows{{"Concept", "Theme", "Respondent", "Answer"}};
  const auto add = [&](const std::optional<std::string>& concept_id, const std::string& theme,
                       const std::vector<quoted_answer>& quotes) {
    for (const auto& [user, text] : quotes) {
      rows.push_back({concept_or(view, concept_id, "-"), theme, short_label(user), text});
    }
  };
  for (const auto& theme : summary.themes) {
    add(theme.concept_id, abbreviate(fmt::format("{}: {}", theme.name, theme.meaning), 300), theme.quotes);
  }
  for (std::size_t index = 0; summary.themes.empty() && index < summary.results.size(); ++index) {
    add(summary.results[index].concept_id, "-", summary.results[index].quotes);
  }
  return noted_table(std::move(rows), 4,
                     view.results.panel.is_imported
                         ? ""
                         : "`understudy chat RUN --as RESPONDENT` asks one of them for more.");
}

block_list later_point_detail(const panel_view& view, const question_summary& summary) {
  const auto index = view.results.panel.question_index_of(summary.question.id);
  block_list blocks;
  for (const auto& figures : view.results.later_points) {
    const auto& later = figures.questions.at(index);
    block_list point;
    if (!later.tables.empty()) {
      std::ranges::move(banner_blocks(view.by_concept(later), false), std::back_inserter(point));
    }
    std::ranges::move(banner_blocks(view.themes(later), false), std::back_inserter(point));
    add_titled(blocks, with_point(figures.point), std::move(point));
  }
  return blocks;
}

}  // namespace

std::vector<report::fold> question_folds(const panel_view& view, question_group group,
                                         const report::run_summary& summary, std::ptrdiff_t& elements_left) {
  std::vector<report::fold> folds;
  bool is_cut = false;
  const auto add = [&](const char* title,
                       const std::function<block_list(const question_summary&)>& detail_of) {
    auto& blocks = folds.emplace_back(report::fold{title}).blocks;
    for (const auto& each : group) {
      is_cut = is_cut || elements_left <= 0;
      auto detail = is_cut ? block_list{} : detail_of(each);
      elements_left -= static_cast<std::ptrdiff_t>(report::count_elements(detail));
      add_titled(blocks,
                 each.question.grid ? fmt::format("{} {}", view.words.number(each.question),
                                                  view.words.readable(each.question.grid->row, 160))
                                    : "",
                 std::move(detail));
    }
  };
  const auto add_both = [&](const char* corrected_title, const char* simulated_title,
                            const std::function<block_list(const question_summary&, bool)>& detail_of) {
    add(corrected_title,
        [&](const auto& each) { return each.corrected ? detail_of(*each.corrected, true) : block_list{}; });
    add(simulated_title, [&](const auto& each) { return detail_of(each, false); });
  };
  add_both("Banner tables, corrected, with bases of real people", "Banner tables, simulated",
           std::bind_front(banner_detail, std::cref(view)));
  add_both("Concepts compared, corrected", "Concepts compared, simulated",
           std::bind_front(comparison_detail, std::cref(view)));
  add_both("Intervals, corrected", "The simulation's own noise", [&](const auto& each, bool is_corrected) {
    return interval_detail(view, each, summary.interval_name(), is_corrected);
  });
  add("Who answered", [&](const auto& each) {
    return noted_table(disposition_rows(each, view.words), 2,
                       "Some gave no usable answer. missing.jsonl and the run's failures have the reasons.");
  });
  add("More quotes", [&](const auto& each) { return quote_detail(view, each); });
  add("The sweep's other points", [&](const auto& each) { return later_point_detail(view, each); });
  if (is_cut) {
    folds.push_back({"More detail", {small_print(fmt::format("This page is full. {}", rest_in_workbook))}});
  }
  return folds;
}

}  // namespace understudy::panel
