#pragma once

#include "simulation/survey/respondents.hpp"
#include "studies/market/settings.hpp"

// What is on sale in each round of a scenario, and how people may hear of it.
namespace understudy::market {

struct planted_review {
  std::string text;
  int stars = 0;
  double reach = 0;
  std::size_t round = 0;
};

/// One concept, as it is for some rounds.
struct offer {
  survey::stimulus pitch;
  /// What a buyer finds, or "" if it is as the pitch says.
  std::string experience;
  /// The number in its `price` column, if there is one.
  std::optional<double> price;
  bool is_on_sale = true;
  double advertising = 0;
  /// The last round in which its pitch changed or its price fell, so that those who know it think again.
  std::optional<std::size_t> improved_in;
  std::vector<planted_review> planted;
};

struct market_terms {
  /// In the order of the concepts.
  std::vector<offer> offers;
  double talk = 0;
  shop_settings shop;
};

struct seeding {
  std::size_t round = 0;
  first_buyers buyers;
  /// If absent, they take the concepts that are on sale in turn.
  std::optional<std::size_t> concept_index;
};

struct scenario {
  std::string name;
  /// Before this round it is the same as the base scenario. It is 0 for that one.
  std::size_t first_change = 0;
  /// By round. Rounds between which nothing changes share theirs.
  std::vector<std::shared_ptr<const market_terms>> terms;
  std::vector<seeding> seedings;
  /// Set in the `evolved_scenario`: the index of the concept whose pitch evolves.
  std::optional<std::size_t> evolved_concept;

  std::size_t rounds() const { return terms.size(); }
  bool is_base() const { return name == base_scenario; }
  /// Whether the concept is on sale in any round.
  bool sells(std::size_t concept_index) const;
  /// Whether the shop recommends in any round.
  bool recommends() const;
  /// The same, but that no review reaches a tie and the shop reveals nothing of what others did.
  scenario without_word_of_mouth() const;
  /// The `evolved_concept` as it is in round 0.
  const survey::stimulus& evolved_product() const {
    return terms.front()->offers[evolved_concept.value()].pitch;
  }
  /// The same, but that the `evolved_concept` has this pitch in every round.
  scenario with_pitch(const std::string& text) const;
};

/// The base scenario, and then the others in the user's order. The `evolved_scenario` comes last, and still
/// has the first pitch. Throws `setting_error`.
std::vector<scenario> scenarios_of(const market_settings& settings,
                                   const std::vector<survey::stimulus>& concepts);

}  // namespace understudy::market
