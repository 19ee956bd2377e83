#include "studies/panel/report/validity_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/stopping.hpp"

namespace understudy::panel {
namespace {

using listed_format = listed_table::format;

listed_table::figure listed_count(std::size_t count) {
  return {static_cast<double>(count), listed_format::count};
}

std::vector<listed_table::figure> listed_closeness(const closeness& figures) {
  return {{figures.gap},
          {figures.total_variation, listed_format::percent},
          {figures.correlation},
          {figures.spread}};
}

const stored_question& question_of_cell(const cell_score& cell, const report_wording& words) {
  return words.panel().questions.at(words.panel().question_index_of(cell.question_id));
}

/// Such as "Q2 Which? (Tea), flask".
std::string cell_label(const cell_score& cell, const report_wording& words) {
  const auto& question = question_of_cell(cell, words);
  return fmt::format(
      "{} {}{}{}", words.number(question), words.title(question, 80),
      question.has_options() ? fmt::format(" ({})", words.option(question, question.options.front())) : "",
      cell.concept_id ? fmt::format(" – {}", words.concept_name(cell.concept_id.value())) : "");
}

std::vector<listed_table::figure> listed_sides(const side_by_side& sides, const stored_question& question,
                                               bool has_bars) {
  const auto low = question.is_numeric() ? question.min.value_or(0) : 0;
  const auto high = question.is_numeric() ? question.max.value_or(std::max(sides.real, sides.simulated)) : 1;
  const auto figure = [&](double value) {
    return listed_table::figure{
        value, question.is_numeric() ? listed_format::decimal : listed_format::percent,
        has_bars && high > low ? std::optional{(value - low) / (high - low)} : std::nullopt};
  };
  return {figure(sides.real), figure(sides.simulated), listed_count(sides.real_n)};
}

}  // namespace

listed_table contenders_table(const validity_scorecard& card) {
  listed_table table{
      "How near the panel came",
      "These are of the uncorrected figures, over all checked questions. Gap is the distance from the real "
      "mean or shares, in the real answers' standard deviations. To move is the share of answers that would "
      "have to change to match the real ones (total variation). For both, less is better. Same person is the "
      "correlation with each person's real answer. Spread is the standard deviation over the real one. "
      "Ranking and Segments are correlations with the real order of concepts and questions, and with the "
      "real "
      "differences between groups. For these four, 1 is best. Half against half sets the real people against "
      "each other, and is about the best that can be seen with so many.",
      {"", "Gap", "To move", "Same person", "Spread", "Ranking", "Segments"}};
  for (const auto& [who, name] : {std::pair{contender::panel, "The panel"},
                                  {contender::uniform, "Random answers"},
                                  {contender::no_persona, "No persona"},
                                  {contender::attributes, "Attributes alone"},
                                  {contender::halves, "Half against half"}}) {
    const auto& scores = card.contenders[who];
    auto figures = listed_closeness(scores);
    figures.insert(figures.end(), {{scores.ranking}, {scores.segments}});
    if (std::ranges::any_of(figures, [](const auto& each) { return each.value.has_value(); })) {
      table.rows.push_back({{name}, std::move(figures)});
    }
  }
  return table;
}

listed_table real_figures_table(const validity_scorecard& card, const report_wording& words) {
  const bool are_same = std::ranges::all_of(card.cells, &cell_score::same_people);
  listed_table table{"Real against simulated",
                     fmt::format("Each is the mean, or the share of the option in brackets, with no "
                                 "correction. Both sides are of the same people{}.",
                                 are_same ? "" : ", but for those marked *, where the whole panel is used"),
                     {"Question", "Real", "Simulated", "Real answers"}};
  table.rows.reserve(card.cells.size());
  for (const auto& cell : card.cells) {
    table.rows.push_back({{cell_label(cell, words).append(cell.same_people ? "" : " *")},
                          listed_sides(cell, question_of_cell(cell, words), true)});
  }
  return table;
}

listed_table real_segments_table(const validity_scorecard& card, const report_wording& words) {
  listed_table table{"Real against simulated, by segment",
                     "A group with few real answers may differ by chance.",
                     {"Question", "Group", "Real", "Simulated", "Real answers"}};
  for (const auto& cell : card.cells) {
    const auto label = cell_label(cell, words);
    const auto& question = question_of_cell(cell, words);
    for (const auto& group : cell.groups) {
      table.rows.push_back(
          {{label, fmt::format("{}: {}", words.segment_name(group.column), short_label(group.group))},
           listed_sides(group, question, false)});
    }
  }
  return table;
}

listed_table question_measures_table(const validity_scorecard& card, const report_wording& words) {
  listed_table table{"The panel's measures, by question",
                     "Transfer is the correlation with each person's real answer of a prediction from their "
                     "real answers to the other questions.",
                     {"Question", "Gap", "To move", "Same person", "Spread", "Transfer"}};
  table.rows.reserve(card.cells.size());
  for (const auto& cell : card.cells) {
    table.rows.push_back({{cell_label(cell, words)}, listed_closeness(cell.contenders[contender::panel])});
    table.rows.back().figures.push_back({cell.transfer});
  }
  return table;
}

listed_table ranked_points_table(const panel_results& results) {
  listed_table table{
      "The sweep's points, the nearest to real people first",
      "They are ranked by To move. The order is not tested, so close ones may differ by chance.",
      {"Point", "Gap", "To move", "Same person", "Spread"}};
  const auto points = results.ranked_points();
  table.rows.reserve(points.size());
  for (const auto* figures : points) {
    table.rows.push_back(
        {{with_point(figures->point)}, listed_closeness(figures->card.value().contenders[contender::panel])});
  }
  return table;
}

listed_table fieldwork_table(const panel_results& results) {
  listed_table table{
      "How many real people a margin needs",
      fmt::format("The margin of error is that of a share of 50%{}. The invitations allow for screening and "
                  "for cells, and must go to a random draw from the panel, which has {} people. {}",
                  results.panel.concepts.size() > 1 ? ", for each concept" : "",
                  results.stopping ? results.stopping->plan.design.people : results.panel.everybody.size,
                  results.card && results.card.value().prediction_correlation
                      ? "The help is that measured on the checked questions."
                      : "No help is assumed until some of the panel have really answered."),
      {"Margin", "Real answers, with the panel's help", "Real answers alone", "To invite"}};
  table.rows.reserve(results.plans.size());
  for (const auto& plan : results.plans) {
    table.rows.push_back({{fmt::format("±{:g} points", 100 * plan.margin)},
                          {listed_count(plan.real_answers), listed_count(plan.real_answers_alone),
                           listed_count(plan.to_invite)}});
  }
  return table;
}

std::string transfer_sentence(const validity_scorecard& card) {
  if (!card.transfer) {
    return "";
  }
  return fmt::format(
      "Transfer predicts a person's answer from their real answers to the other questions, by how the "
      "simulated answers go together. Its correlation with the real answer is {}{}. The panel's own is {}. "
      "It is for telling people apart, and does nothing for a mean.",
      report::format_mean(card.transfer),
      card.transfer_without_siblings && card.transfer_without_siblings != card.transfer
          ? fmt::format(", or {} without the question's other rows and concepts",
                        report::format_mean(card.transfer_without_siblings))
          : "",
      report::format_mean(card.contenders[contender::panel].correlation));
}

std::string verdict_sentences(const validity_scorecard& card) {
  if (!card.worth) {
    return card.verdict() + " That verdict is on its uncorrected figures.";
  }
  const auto people = std::max(std::lround(card.worth.value()), 1L);
  return fmt::format(
      "{} That verdict is on its uncorrected figures, whose means are about as near the truth as those of {} "
      "real {}.",
      card.verdict(), people, people == 1 ? "person" : "people");
}

}  // namespace understudy::panel
