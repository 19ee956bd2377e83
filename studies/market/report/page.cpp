#include "studies/market/report/page.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "report/charts.hpp"
#include "report/format.hpp"
#include "studies/market/report/tables.hpp"

namespace understudy::market {
namespace {

using report::figure_table;
using report::paragraph;

constexpr std::size_t points_in_curve_max = 25;
constexpr std::size_t curves_max = 8;
constexpr std::size_t quote_bytes_max = 400;

paragraph quiet(std::string text) {
  return {std::move(text), paragraph::style::quiet};
}

/// Adds the table under its heading, if it has rows.
void add_table(std::vector<report::block>& blocks, const std::string& heading, const text_rows& rows,
               std::size_t word_columns = 1) {
  if (!rows.empty()) {
    blocks.insert(blocks.end(),
                  {paragraph{heading, paragraph::style::heading}, figure_table::of(rows, word_columns)});
  }
}

/// Curves of the share who have bought, by round.
class adoption_chart {
public:
  explicit adoption_chart(std::string measure)
      : plot_{.measure = std::move(measure), .x_title = "round", .joined = true} {}

  /// `shares` are by round, in that scenario.
  void add(const std::string& name, const scenario_results& scenario, std::vector<double> shares) {
    shares.resize(std::min(shares.size(), scenario.rounds_begun));
    if (shares.empty() || plot_.series_names.size() == curves_max) {
      return;
    }
    const auto step = (shares.size() + points_in_curve_max - 1) / points_in_curve_max;
    for (auto round = (shares.size() - 1) % step; round < shares.size(); round += step) {
      plot_.points.push_back({.label = fmt::format("{}, round {}", name, round),
                              .value = 100 * shares[round],
                              .x = static_cast<double>(round),
                              .series = plot_.series_names.size()});
    }
    plot_.series_names.push_back(name);
  }

  void add(const std::string& name, const scenario_results& scenario, const spread_figures& figures) {
    std::vector<double> shares;
    std::ranges::transform(figures.by_round, std::back_inserter(shares),
                           [](const estimate& share) { return share.mean.value(); });
    add(name, scenario, std::move(shares));
  }

  /// It is "" with fewer curves. One alone is usually in another chart.
  std::string svg(std::size_t curves_min = 2) const {
    return plot_.series_names.size() >= curves_min ? report::plot_chart(plot_) : "";
  }

private:
  report::plot plot_;
};

std::string baseline_chart(const scenario_results& scenario) {
  adoption_chart chart{fmt::format("% who have bought, in \"{}\"", abbreviate(scenario.rules.name, 30))};
  chart.add("simulated", scenario, scenario.simulated);
  chart.add("cascade with no model", scenario, scenario.cascade);
  chart.add("no word of mouth", scenario, scenario.no_word_of_mouth);
  return chart.svg(1);
}

std::string scenario_chart(const market_results& results) {
  adoption_chart chart{"% who have bought, by scenario"};
  for (const auto& each : results.scenarios) {
    chart.add(each.rules.name, each, each.simulated);
  }
  return chart.svg();
}

std::string concept_chart(const scenario_results& scenario) {
  auto concepts = scenario.simulated.concepts;
  adoption_chart chart{concepts.size() > curves_max ? "% who have bought each of the best sellers"
                                                    : "% who have bought each concept"};
  if (concepts.size() > curves_max) {
    std::ranges::sort(concepts, {},
                      [](const concept_figures& each) { return std::pair{-each.by_round.back(), each.id}; });
  }
  for (const auto& each : concepts) {
    chart.add(each.id, scenario, each.by_round);
  }
  return chart.svg();
}

report::chart_row segment_charts(const market_results& results, const scenario_results& scenario) {
  report::chart_row row;
  for (auto group = scenario.groups.begin() + 1; group != scenario.groups.end();) {
    adoption_chart chart{"% who have bought, by " + group->segment};
    for (const auto& segment = group->segment; group != scenario.groups.end() && group->segment == segment;
         ++group) {
      chart.add(group->group, scenario, results.adoption_of(*group));
    }
    row.charts.push_back(chart.svg());
  }
  return row;
}

std::vector<report::card> review_cards(const scenario_results& scenario) {
  std::vector<report::card> cards;
  cards.reserve(scenario.sample_reviews.size());
  for (const auto& [stars, row] : scenario.sample_reviews) {
    cards.push_back({fmt::format("{} for {}", counted(stars, "star"), row.concept_id),
                     abbreviate(row.text.value_or(""), quote_bytes_max),
                     {fmt::format("{}, round {}", row.user, row.round)}});
  }
  return cards;
}

std::vector<report::card> theme_cards(const scenario_results& scenario) {
  std::vector<report::card> cards;
  for (const auto& [theme, by_round, quote] : scenario.themes) {
    if (!quote.empty()) {
      cards.push_back({theme.name, abbreviate(quote, quote_bytes_max), {theme.meaning}});
    }
  }
  return cards;
}

/// The scenario's changes in the words of its settings, a sentence for each.
std::string describe_changes(const std::string& name, const json& experiment) {
  std::vector<std::string> sentences;
  for (const auto& table : member(experiment.at("market"), "scenarios")) {
    std::vector<std::string> parts;
    for (const auto& [setting, value] : table.items()) {
      if (setting != "name" && setting != "round") {
        parts.push_back(fmt::format("{} = {}", setting, abbreviate(to_text(value), quote_bytes_max)));
      }
    }
    if (text_at(table, "name") == name) {
      sentences.push_back(
          fmt::format("From round {}: {}.", count_at(table, "round").value_or(0), join(parts, ", ")));
    }
  }
  return join(sentences, " ");
}

std::vector<report::card> concept_cards(const market_results& results) {
  std::vector<report::card> cards;
  for (const auto& each : results.base().rules.terms.front()->offers) {
    auto& card = cards.emplace_back(report::card{each.pitch.id, each.pitch.text});
    for (const auto& [name, value] : each.pitch.details.items()) {
      card.notes.push_back(name + ": " + to_display_string(value));
    }
    if (!each.experience.empty()) {
      card.notes.push_back("Only buyers learn: " + each.experience);
    }
  }
  return cards;
}

report::chapter scenario_chapter(const market_results& results, const scenario_results& scenario) {
  report::chapter chapter{
      .title = fmt::format("The scenario \"{}\"", scenario.rules.name),
      .blocks = {report::chart_row{
          {scenario.rules.is_base() ? "" : baseline_chart(scenario), concept_chart(scenario)}}}};
  auto& blocks = chapter.blocks;
  add_table(blocks, "Concepts", concept_table(results, scenario));
  add_table(blocks, "Beside the baselines", baseline_table(scenario));
  if (!scenario.spread_picture.empty()) {
    blocks.insert(blocks.end(), {paragraph{"How it spread", paragraph::style::heading},
                                 quiet("The largest cascades of the first world. A line joins each buyer to "
                                       "the last tie who told them of what they bought."),
                                 report::chart_row{{scenario.spread_picture}}});
  }
  add_table(blocks, "What was said, in the first world", theme_table(scenario));
  blocks.emplace_back(theme_cards(scenario));
  chapter.folds.push_back(
      {"Segments",
       {segment_charts(results, scenario), figure_table::of(segment_table(results, scenario), 2)}});
  chapter.folds.push_back({"The first review with each number of stars", {review_cards(scenario)}});
  return chapter;
}

report::chapter trust_chapter(const market_results& results, const report::run_summary& summary) {
  const auto& decisions = results.base().decisions;
  return {
      .title = "How far to trust it",
      .blocks = {
          paragraph{summary.run.caveat.value_or(""), paragraph::style::notice},
          paragraph{results.worlds > 1
                        ? fmt::format("Brackets hold a {} over {} worlds. It shows the simulation's own "
                                      "luck, and not its distance from real people.",
                                      summary.interval_name(), results.worlds)
                        : "There is one world, so no figure has an interval. Set worlds = 5 or more to see "
                          "how much is luck."},
          paragraph{fmt::format(
              "Both baselines replay the same draws with no model. In the cascade, whoever hears something "
              "new buys any concept that they know with a chance of {}, as often as the model did. "
              "With no word of mouth, no review travels, the shop shows no figures, and the chance is {}, as "
              "when no tie had spoken.",
              report::format_percent(decisions.buying_rate()),
              report::format_percent(decisions.buying_rate_untold()))}}};
}

}  // namespace

report::outline outline_of(const market_results& results, const report::run_summary& summary) {
  report::outline page{.kind = "Market simulation", .headline = summary.finding};
  page.overview.push_back(
      {.title = "Adoption",
       .blocks = {report::chart_row{{baseline_chart(results.base()), scenario_chart(results)}}}});
  if (const auto rows = scenario_table(results); !rows.empty()) {
    page.overview.push_back(
        {.title = "What if",
         .blocks = {figure_table::of(rows),
                    quiet("Each change is against the base, world by world. The change with no model is what "
                          "reaching or asking more people would do on its own. The mean change over the "
                          "rounds is above 0 if people decide to buy sooner.")}});
    page.overview.back().blocks.emplace_back(
        figure_table::of(results.concepts.size() <= 3 ? concept_change_table(results) : text_rows{}, 2));
  }
  if (const auto& pitch = results.pitch; pitch && pitch->winner != pitch->first) {
    page.overview.push_back(
        {.title = "The pitch for " + pitch->concept_id,
         .blocks = {std::vector<report::card>{{"First", pitch->first}, {"Evolved", pitch->winner}},
                    quiet("A pitch may win by pleasing the model. A model also judged the claims, so read it "
                          "before you use it.")}});
  }
  page.overview.push_back(trust_chapter(results, summary));
  page.chapters.push_back({.title = "The concepts", .blocks = {concept_cards(results)}});
  for (const auto& scenario : results.scenarios) {
    auto& blocks = page.chapters.emplace_back(scenario_chapter(results, scenario)).blocks;
    blocks.insert(blocks.begin(), paragraph{describe_changes(scenario.rules.name, summary.run.experiment)});
  }
  page.chapters.push_back({.title = "Decisions",
                           .blocks = {figure_table::of(decision_table(results)),
                                      quiet("In all worlds together. A consumer with no usable answer buys "
                                            "nothing until they hear more.")}});
  if (const auto rows = concept_change_table(results); !rows.empty() && results.concepts.size() > 3) {
    page.chapters.push_back(
        {.title = "What each scenario does to each concept", .blocks = {figure_table::of(rows, 2)}});
  }
  return page;
}

}  // namespace understudy::market
