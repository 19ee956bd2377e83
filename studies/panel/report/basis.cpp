#include "studies/panel/report/basis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::panel {
namespace {

/// A model that raises the real answers' worth by no more than this factor added nothing.
constexpr double negligible_gain = 1.05;

/// `index` is that of the row. The options' rows come first.
std::optional<report::interval> interval_in(const answer_summary& answers, const measure& row,
                                            std::size_t index) {
  switch (row.kind) {
    case measure_kind::option:
      return answers.distribution.at(index).bounds.shown();
    case measure_kind::amount:
      return answers.distribution.at(index).amount.value().bounds.shown();
    case measure_kind::net:
    case measure_kind::outside: {
      const auto& shares = row.kind == measure_kind::net ? answers.nets : answers.outside;
      const auto share = std::ranges::find(shares, row.label, &named_share::name);
      return share == shares.end() ? std::nullopt : share->bounds.shown();
    }
    case measure_kind::top_two:
      return answers.top_two_box.value_or(report::share_estimate{}).bounds.shown();
    case measure_kind::nps:
      return answers.nps.value_or(report::estimate{}).bounds.shown();
    case measure_kind::mean:
      return answers.mean.bounds.shown();
    default:
      return std::nullopt;
  }
}

/// A numeric question has a range for its mean, and any other for each option.
std::optional<report::interval> plausible_ends(const stored_question& question, const plausible_range& range,
                                               const measure& row, double value) {
  if (row.kind == measure_kind::mean) {
    return report::interval{range.low, range.high};
  }
  if (question.is_numeric() || (row.kind != measure_kind::option && row.kind != measure_kind::amount)) {
    return std::nullopt;
  }
  const auto margin = range.margin * row.scale;
  return report::interval{std::max(value - margin, 0.0), std::min(value + margin, row.scale)};
}

void correct_column(banner_table& table, std::size_t column, const result_place& place) {
  // This is the table of the concepts if there are several, and otherwise it starts with the total.
  const auto& corrected = place.summary->corrected->tables.front();
  const auto& source = corrected.columns.at(place.index);
  auto& target = table.columns.at(column);
  target.n = source.n;
  target.effective_n = source.effective_n;
  target.answered = source.answered;
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    auto& cell = table.rows[index].cells.at(column);
    const auto& figure = corrected.rows.at(index).cells.at(place.index);
    cell = {figure.value, figure.beats, interval_in(place.leading(), table.rows[index], index), cell.value};
  }
}

/// "90", or "80 to 95".
std::string span_of_counts(const std::vector<double>& counts) {
  const auto [low, high] = std::ranges::minmax(counts);
  return std::lround(low) == std::lround(high) ? std::to_string(std::lround(low))
                                               : fmt::format("{} to {}", std::lround(low), std::lround(high));
}

std::string names_of_places(std::span<const result_place> places, const report_wording& words) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const auto& place : places) {
    const auto& question = place.summary->question;
    const auto& id = place.simulated().concept_id;
    names.push_back(trimmed(fmt::format("{} {}", question.grid ? words.number(question) : "",
                                        id ? words.concept_name(id.value()) : "")));
  }
  return abbreviate(join(names, ", "), 300);
}

std::string margin_sentence(std::span<const result_place> places) {
  plausible_range widest;
  for (const auto& place : places) {
    if (const auto& range = place.simulated().plausible.value(); range.margin >= widest.margin) {
      widest = range;
    }
  }
  return fmt::format("going by the checked questions, {} of the time a real {} the simulated one.",
                     report::format_percent(widest.level),
                     places.front().summary->question.is_numeric()
                         ? fmt::format("mean lies within {:.2f} of", widest.margin)
                         : fmt::format("share lies within {:.0f} points of", 100 * widest.margin));
}

}  // namespace

figure_basis result_place::basis(const panel_figures& figures) const {
  if (is_corrected()) {
    return figure_basis::corrected;
  }
  if (simulated().plausible) {
    return figure_basis::ranged;
  }
  const auto is_this = [&](const cell_score& cell) {
    return cell.question_id == summary->question.id && cell.concept_id == simulated().concept_id;
  };
  return figures.card && std::ranges::any_of(figures.card.value().cells, is_this) ? figure_basis::compared
                                                                                  : figure_basis::unchecked;
}

std::vector<result_place> places_in(const question_summary& summary) {
  std::vector<result_place> places;
  places.reserve(summary.results.size());
  for (std::size_t index = 0; index < summary.results.size(); ++index) {
    places.push_back({&summary, index});
  }
  return places;
}

void lead_with_corrected(banner_table& table, std::size_t column, const result_place& place,
                         const panel_figures& figures) {
  if (!figures.card) {
    return;
  }
  table.columns.at(column).basis = place.basis(figures);
  if (place.is_corrected()) {
    correct_column(table, column, place);
  }
  // A corrected figure is tested only against another concept's corrected figure.
  const bool is_by_concept = table.columns_are == banner_table::layout::concepts;
  const bool is_tested =
      is_by_concept ? place.is_corrected() || !place.summary->corrected : !place.is_corrected();
  const auto& range = place.simulated().plausible;
  for (auto& row : table.rows) {
    auto& cell = row.cells.at(column);
    if (!is_tested) {
      cell.beats.clear();
    }
    if (range && cell.value) {
      cell.ends = plausible_ends(place.summary->question, range.value(), row, cell.value.value());
    }
  }
}

std::string_view simulator_name(const stored_panel& panel) {
  return panel.is_imported ? "the panel" : "the model";
}

std::string real_base_sentence(std::span<const result_place> places, const stored_panel& panel) {
  std::vector<double> real;
  std::vector<double> helped;
  std::vector<double> alone;
  double gain = 0;
  for (const auto& place : places) {
    const auto& answers = place.leading();
    real.emplace_back(answers.n);
    helped.emplace_back(answers.effective_n);
    alone.emplace_back(answers.effective_n_without_model.value_or(0));
    gain += helped.back() - negligible_gain * alone.back();
  }
  const auto count = span_of_counts(real);
  return fmt::format("{} real respondent{}{}, worth {} with {}'s help, and {} by their attributes alone.{}",
                     count, count == "1" ? "" : "s", places.size() > 1 ? " each" : "", span_of_counts(helped),
                     simulator_name(panel), span_of_counts(alone),
                     gain > 0 ? "" : fmt::format(" So {} added nothing.", simulator_name(panel)));
}

std::string basis_sentences(std::span<const result_place> places, const panel_figures& figures,
                            const report_wording& words) {
  std::map<figure_basis, std::vector<result_place>> by_basis;
  for (const auto& place : places) {
    by_basis[place.basis(figures)].push_back(place);
  }
  std::vector<std::string> sentences;
  for (const auto& [basis, members] : by_basis) {
    const auto names = by_basis.size() > 1 ? fmt::format(" ({})", names_of_places(members, words)) : "";
    switch (basis) {
      case figure_basis::corrected:
        sentences.push_back(
            fmt::format("Corrected{} by {}", names, real_base_sentence(members, words.panel())));
        break;
      case figure_basis::ranged:
        sentences.push_back(
            fmt::format("Simulated, with a plausible range{}: {}", names, margin_sentence(members)));
        break;
      case figure_basis::compared:
        sentences.push_back(fmt::format(
            "Simulated and not corrected{}: the real people who answered are not on the panel.", names));
        break;
      case figure_basis::unchecked:
        sentences.push_back(fmt::format("Simulated and unchecked{}.", names));
        break;
    }
  }
  return join(sentences, " ");
}

}  // namespace understudy::panel
