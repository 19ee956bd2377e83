#include <numeric>

#include "simulation/evolution/generation.hpp"
#include "studies/market/report/results.hpp"
#include "studies/market/report/spread_picture.hpp"

namespace understudy::market {
namespace {

/// Reads a run's rows into its results. It holds one world's sales at a time.
class results_reader {
public:
  explicit results_reader(const report::summary_sources& sources)
      : sources_{sources}, ids_{sources.input}, people_{population::load(sources.input)} {
    const auto settings = market_settings::parse(sources.experiment.at("market"));
    const std::vector<survey::stimulus> concepts = sources.input("concepts");
    results_ = {people_.size(), settings.worlds, sources.is_whole};
    std::ranges::transform(concepts, std::back_inserter(results_.concepts), &survey::stimulus::id);
    const auto groups = empty_groups();
    for (auto& rules : scenarios_of(settings, concepts)) {
      outcomes_[rules.name].assign(settings.worlds, world_outcome::of({}, rules, people_.size()));
      rounds_begun_[rules.name].resize(settings.worlds);
      results_.scenarios.push_back(
          {.rules = std::move(rules), .groups = groups, .coded = std::vector<std::size_t>(settings.rounds)});
    }
  }

  market_results read() {
    sources_.for_each_row(decisions_file, [&](const decision_row& row) {
      scenario_named(row.scenario).decisions.add(row);
      note_round(row);
    });
    read_purchases();
    sources_.for_each_row(themes_file, [&](const json& row) { add_theme_row(row); });
    add_figures();
    add_pitch();
    return std::move(results_);
  }

private:
  scenario_results& scenario_named(const std::string& name) {
    return *std::ranges::find_if(results_.scenarios,
                                 [&](const scenario_results& each) { return each.rules.name == name; });
  }

  void note_round(const step_name& step) {
    auto& begun = rounds_begun_.at(step.scenario).at(step.world - 1);
    begun = std::max(begun, step.round + 1);
  }

  std::vector<group_figures> empty_groups() {
    std::vector<group_figures> groups{{"all", "all", people_.size()}};
    for (const auto& segment : sources_.schema.data.at("segments")) {
      const auto first = groups.size();
      for (const auto& label : segment.at("groups")) {
        groups.push_back({segment.at("column"), label});
      }
      for (person who = 0; who < people_.size(); ++who) {
        ++groups[first + people_.group_of(who, first_groups_.size())].people;
      }
      first_groups_.push_back(first);
    }
    return groups;
  }

  void read_purchases() {
    // A sorted list takes a tenth of the memory of a table of the ids.
    std::vector<person> by_key(people_.size());
    std::iota(by_key.begin(), by_key.end(), 0);
    const auto key_of = [&](person who) { return people_.keys[who]; };
    std::ranges::sort(by_key, {}, key_of);
    const auto index_of = [&](const std::string& id) {
      return *std::ranges::find(std::ranges::equal_range(by_key, population::key_of(id), {}, key_of), id,
                                [&](person who) { return ids_[who]; });
    };
    std::optional<step_name> current;
    std::vector<sale> sales;
    sources_.for_each_row("", [&](const purchase_row& row) {
      if (current && (current->scenario != row.scenario || current->world != row.world)) {
        end_world(*current, std::exchange(sales, {}));
      }
      current = static_cast<const step_name&>(row);
      note_round(row);
      const auto concept_index =
          std::ranges::find(results_.concepts, row.concept_id) - results_.concepts.begin();
      sales.push_back({index_of(row.user),
                       {static_cast<std::uint16_t>(row.round), static_cast<std::uint8_t>(concept_index),
                        static_cast<std::uint8_t>(row.stars.value_or(0))},
                       row.source,
                       row.heard_from ? index_of(*row.heard_from) : 0});
      auto& scenario = scenario_named(row.scenario);
      scenario.decisions.missing_reviews += row.missing ? 1 : 0;
      if (row.stars && row.world == 1) {
        scenario.sample_reviews.try_emplace(*row.stars, row);
      }
    });
    if (current) {
      end_world(*current, sales);
    }
  }

  void end_world(const step_name& name, const std::vector<sale>& sales) {
    auto& scenario = scenario_named(name.scenario);
    outcomes_.at(name.scenario)[name.world - 1] = world_outcome::of(sales, scenario.rules, people_.size());
    for (const auto& each : sales) {
      const std::pair<std::size_t, std::size_t> place{each.bought.round, each.bought.concept_index};
      ++scenario.groups.front().sales[place];
      for (std::size_t segment = 0; segment < first_groups_.size(); ++segment) {
        ++scenario.groups[first_groups_[segment] + people_.group_of(each.buyer, segment)].sales[place];
      }
    }
    if (name.world == 1) {
      scenario.spread_picture = spread_picture(sales, ids_, results_.concepts);
    }
  }

  /// The codebook's row comes first.
  void add_theme_row(const json& stored) {
    if (stored.contains("codebook")) {
      for (auto& scenario : results_.scenarios) {
        for (const auto& theme : stored.at("codebook")) {
          scenario.themes.push_back({theme, std::vector<std::size_t>(results_.rounds())});
        }
      }
      return;
    }
    const auto row = stored.get<coded_row>();
    auto& scenario = scenario_named(row.scenario);
    ++scenario.coded[row.round];
    for (auto& [theme, by_round, quote] : scenario.themes) {
      if (row.themes.contains(theme.name)) {
        ++by_round[row.round];
        quote = quote.empty() ? row.text : quote;
      }
    }
  }

  std::vector<world_outcome> run_cascades(const scenario& rules, double chance) const {
    std::vector<world_outcome> outcomes;
    outcomes.reserve(results_.worlds);
    for (std::size_t number = 1; number <= results_.worlds; ++number) {
      outcomes.push_back(world_outcome::of(
          run_cascade({people_, rules, sources_.inference.seed, number}, chance), rules, people_.size()));
    }
    return outcomes;
  }

  /// Every scenario's cascade has the base's chance of buying, so it shows what a change does by reach alone.
  void add_figures() {
    const auto level = sources_.inference.level();
    const auto& base = results_.base();
    std::vector<world_outcome> base_cascades;
    for (auto& scenario : results_.scenarios) {
      const auto& rules = scenario.rules;
      const auto figures_of = [&](const auto& outcomes) {
        return spread_figures::of(outcomes, rules, people_.size(), level);
      };
      const auto difference_of = [&](const auto& changed, const auto& unchanged) {
        return scenario_difference::of(changed, unchanged, rules, results_.scenarios.size() - 1, level);
      };
      std::erase_if(scenario.groups, [](const group_figures& group) { return group.people == 0; });
      scenario.simulated = figures_of(outcomes_.at(rules.name));
      scenario.rounds_begun =
          results_.is_whole ? rules.rounds() : std::ranges::min(rounds_begun_.at(rules.name));
      if (!results_.is_whole) {
        continue;
      }
      const auto cascades = run_cascades(rules, base.decisions.buying_rate());
      scenario.cascade = figures_of(cascades);
      scenario.no_word_of_mouth =
          figures_of(run_cascades(rules.without_word_of_mouth(), base.decisions.buying_rate_untold()));
      if (rules.is_base()) {
        base_cascades = cascades;
      } else {
        scenario.difference = difference_of(outcomes_.at(rules.name), outcomes_.at(base.rules.name));
        scenario.cascade_difference = difference_of(cascades, base_cascades);
      }
    }
  }

  void add_pitch() {
    std::vector<std::string> texts;
    sources_.for_each_row(pitches_file, [&](const json& row) { texts.push_back(text_at(row, "text")); });
    if (texts.empty()) {
      return;
    }
    const auto& evolved = results_.scenarios.back();
    pitch_results pitch{evolved.rules.evolved_product().id, texts.front(), texts.back()};
    sources_.for_each_row(evolution::lineage_file, [&](const json&) { pitch.was_scored = true; });
    if (evolved.difference) {
      pitch.gain = evolved.difference->concepts[evolved.rules.evolved_concept.value()].adoption;
      pitch.is_clear = evolved.difference->is_clear_for_pitch;
    }
    results_.pitch = std::move(pitch);
  }

  const report::summary_sources& sources_;
  survey::respondent_list ids_;
  population people_;
  market_results results_;
  /// By segment, the index of its first group among a scenario's `groups`.
  std::vector<std::size_t> first_groups_;
  /// These two are by scenario and world.
  std::map<std::string, std::vector<std::size_t>> rounds_begun_;
  std::map<std::string, std::vector<world_outcome>> outcomes_;
};

}  // namespace

market_results market_results::read(const report::summary_sources& sources) {
  return results_reader{sources}.read();
}

}  // namespace understudy::market
