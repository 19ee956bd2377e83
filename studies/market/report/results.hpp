#pragma once

#include "report/study_report.hpp"
#include "simulation/survey/themes.hpp"
#include "studies/market/report/differences.hpp"
#include "studies/market/report/figures.hpp"
#include "studies/market/rows.hpp"

namespace understudy::market {

/// One scenario's decisions, in all its worlds.
struct decision_counts {
  std::size_t answered = 0;
  std::size_t bought = 0;
  /// The same, of those whom no tie had told anything.
  std::size_t answered_untold = 0;
  std::size_t bought_untold = 0;
  /// By reason.
  std::map<std::string, std::size_t> missing;
  std::size_t missing_reviews = 0;
  /// Of purchases from several options in a random order: their number, how many took the first, and how many
  /// would by chance.
  std::size_t picked_from_several = 0;
  std::size_t picked_first = 0;
  double first_by_chance = 0;

  void add(const decision_row& row);
  std::size_t missing_count() const;
  /// The chance of buying in the cascade, and in the world with no word of mouth.
  double buying_rate() const;
  double buying_rate_untold() const;
};

/// One group of a segment.
struct group_figures {
  std::string segment;
  std::string group;
  std::size_t people = 0;
  /// By round and the concept's index: the purchases in all worlds.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> sales;
};

struct theme_figures {
  survey::theme theme;
  /// By round, how many of the sampled reviews have it.
  std::vector<std::size_t> by_round;
  std::string quote;
};

struct scenario_results {
  scenario rules;
  decision_counts decisions;
  spread_figures simulated;
  /// How many rounds every one of its worlds has begun. A curve ends there.
  std::size_t rounds_begun = 0;
  /// These two are empty while the run is not whole, since they would have more rounds than it.
  spread_figures cascade;
  spread_figures no_word_of_mouth;
  /// Absent for the base, and while the run is not whole.
  std::optional<scenario_difference> difference;
  std::optional<scenario_difference> cascade_difference;
  /// Everybody first, under the segment "all".
  std::vector<group_figures> groups;
  /// By round, how many reviews were sampled for themes.
  std::vector<std::size_t> coded;
  std::vector<theme_figures> themes;
  /// From the first world: its largest cascades as SVG, and its first reviews of each number of stars.
  std::string spread_picture;
  std::map<int, purchase_row> sample_reviews;
};

/// The outcome of a search for a pitch.
struct pitch_results {
  std::string concept_id;
  std::string first;
  std::string winner;
  /// False if the concept was never an option in the search's world.
  bool was_scored = false;
  /// The winner's change in the concept's buyers, as a share of everybody. Absent while the run is not whole.
  std::optional<estimate> gain;
  bool is_clear = false;
};

struct market_results {
  std::size_t people = 0;
  std::size_t worlds = 0;
  bool is_whole = false;
  /// By index.
  std::vector<std::string> concepts;
  /// The base first.
  std::vector<scenario_results> scenarios;
  /// Absent until a search has ended.
  std::optional<pitch_results> pitch;

  static market_results read(const report::summary_sources& sources);

  const scenario_results& base() const { return scenarios.front(); }
  std::size_t rounds() const { return base().rules.rounds(); }
  /// The mean share of the group that has bought by the end of each round: that concept, or else any.
  std::vector<double> adoption_of(const group_figures& group,
                                  std::optional<std::size_t> concept_index = std::nullopt) const;
};

void to_json(json& out, const market_results& results);
/// Writes adoption.csv.
void export_adoption(const market_results& results, const report::export_sink& files);

}  // namespace understudy::market
