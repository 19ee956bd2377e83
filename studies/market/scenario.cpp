#include "studies/market/scenario.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::market {
namespace {

/// The concept's own spelling of the column, or `name` if it lacks one.
std::string column_like(const json& details, const std::string& name) {
  const auto columns = names_in(details);
  const auto match = std::ranges::find(columns, name, datasets::column_key);
  return match == columns.end() ? name : *match;
}

std::optional<double> amount_of(const std::string& price) {
  const auto written = datasets::parse_price(price);
  return written && !contains(price, "%") ? std::optional{written->amount} : std::nullopt;
}

offer offer_of(survey::stimulus pitch, double advertising) {
  const auto column = column_like(pitch.details, "experience");
  auto experience = text_at(pitch.details, column);
  pitch.details.erase(column);
  const auto price = amount_of(text_at(pitch.details, column_like(pitch.details, "price")));
  return {.pitch = std::move(pitch),
          .experience = std::move(experience),
          .price = price,
          .advertising = advertising};
}

/// A bare number takes the currency of the price before it.
void change_price(offer& changed, const change& entry) {
  const auto column = column_like(changed.pitch.details, "price");
  if (!changed.pitch.details.contains(column)) {
    throw setting_error{entry.key + ".price",
                        fmt::format("{}.price changes the price of \"{}\", but consumers are shown none. "
                                    "Give the concept a column price, and do not hide it.",
                                    entry.key, changed.pitch.id)};
  }
  const auto before = datasets::parse_price(text_at(changed.pitch.details, column));
  const bool is_bare = datasets::parse_amount(entry.price).has_value();
  if (contains(entry.price, "%") || entry.price.starts_with('-') || (is_bare && !before)) {
    throw setting_error{
        entry.key + ".price",
        fmt::format(
            R"({}.price is "{}". Write the new price in full, as consumers are to see it in place of "{}".)",
            entry.key, entry.price, text_at(changed.pitch.details, column))};
  }
  changed.pitch.details[column] = is_bare ? before->before + entry.price + before->after : entry.price;
  const auto old_amount = std::exchange(changed.price, amount_of(entry.price));
  // Asking again at a higher price would only give a model's random answers another chance to be yes.
  if (!old_amount || !changed.price || *changed.price < *old_amount) {
    changed.improved_in = entry.round;
  }
}

void change_offer(offer& changed, const change& entry) {
  if (!entry.price.empty()) {
    change_price(changed, entry);
  }
  if (!entry.text.empty() && std::exchange(changed.pitch.text, entry.text) != entry.text) {
    changed.improved_in = entry.round;
  }
  if (!entry.experience.empty()) {
    changed.experience = entry.experience;
  }
  if (!entry.review.empty()) {
    changed.planted.push_back({entry.review, entry.stars, entry.reach, entry.round});
  }
  changed.is_on_sale = (changed.is_on_sale || entry.launches) && !entry.withdraws;
  changed.advertising = entry.advertising.value_or(changed.advertising);
}

/// Absent if the change is to all the concepts.
std::optional<std::size_t> concept_of(const change& entry, const market_terms& terms) {
  std::vector<std::string> ids;
  std::ranges::transform(terms.offers, std::back_inserter(ids),
                         [](const offer& each) { return each.pitch.id; });
  const auto key = entry.key + ".concept";
  if (entry.concept_id.empty() && entry.needs_concept() && ids.size() > 1) {
    throw setting_error{key, fmt::format("{} is missing. Say which concept changes, as in concept = \"{}\".",
                                         key, ids.front())};
  }
  if (entry.concept_id.empty()) {
    return ids.size() == 1 ? std::optional<std::size_t>{0} : std::nullopt;
  }
  const auto match = std::ranges::find(ids, entry.concept_id);
  if (match == ids.end()) {
    throw setting_error{key, fmt::format("{} is \"{}\", which is no concept's id. {}", key, entry.concept_id,
                                         suggest(entry.concept_id, ids))};
  }
  return match - ids.begin();
}

void apply(const change& entry, market_terms& terms, std::vector<seeding>& seedings) {
  const auto concept_index = concept_of(entry, terms);
  for (std::size_t index = 0; index < terms.offers.size(); ++index) {
    if (concept_index.value_or(index) == index) {
      change_offer(terms.offers[index], entry);
    }
  }
  terms.talk = entry.talk.value_or(terms.talk);
  terms.shop = entry.applied_to(terms.shop);
  if (entry.buyers) {
    seedings.push_back({entry.round, *entry.buyers, concept_index});
  }
}

market_terms opening_terms(const market_settings& settings, const std::vector<survey::stimulus>& concepts) {
  market_terms terms{.talk = settings.talk, .shop = settings.shop};
  for (const auto& pitch : concepts) {
    terms.offers.push_back(offer_of(pitch, settings.advertising));
  }
  for (const auto& entry : settings.changes) {
    const auto withdraws_first = [&](const change& other) {
      return other.withdraws && other.concept_id == entry.concept_id && other.round < entry.round &&
             (other.scenario == entry.scenario || other.scenario == base_scenario);
    };
    if (entry.launches && std::ranges::none_of(settings.changes, withdraws_first)) {
      terms.offers[concept_of(entry, terms).value()].is_on_sale = false;
    }
  }
  return terms;
}

void check_seedings(const scenario& built) {
  for (const auto& [round, buyers, concept_index] : built.seedings) {
    const auto& offers = built.terms[round]->offers;
    if (!buyers.is_empty() && !(concept_index ? offers[*concept_index].is_on_sale
                                              : std::ranges::any_of(offers, &offer::is_on_sale))) {
      throw setting_error{
          buyers.key, fmt::format("{} have nothing to buy in round {} of \"{}\". Launch the concept by then.",
                                  buyers.key, round, built.name)};
    }
  }
}

void check_concepts_are_sold(const scenario& built, const market_settings& settings) {
  for (const auto& entry : settings.changes) {
    if (const auto index = concept_of(entry, *built.terms.front());
        !built.is_base() && entry.scenario == built.name && index && !entry.withdraws &&
        !built.sells(*index)) {
      throw setting_error{
          entry.key + ".concept",
          fmt::format(
              R"({} changes a concept that is never on sale in "{}", since another scenario launches it. Add launch = true.)",
              entry.key, built.name)};
    }
  }
}

scenario scenario_named(const std::string& name, const market_settings& settings,
                        const market_terms& opening) {
  scenario built{name, name == base_scenario ? 0 : settings.rounds};
  auto terms = std::make_shared<market_terms>(opening);
  for (std::size_t round = 0; round < settings.rounds; ++round) {
    // The scenario's own changes come after those that all scenarios share.
    for (const bool is_own : {false, true}) {
      for (const auto& entry : settings.changes) {
        if (entry.round == round &&
            (entry.scenario == base_scenario ? !is_own : is_own && entry.scenario == name)) {
          terms = std::make_shared<market_terms>(*terms);
          apply(entry, *terms, built.seedings);
          built.first_change = is_own ? std::min(built.first_change, round) : built.first_change;
        }
      }
    }
    built.terms.push_back(terms);
  }
  // First buyers in round 0 replace the market's.
  if (std::ranges::count(built.seedings, 0, &seeding::round) == 0) {
    built.seedings.push_back({0, settings.buyers});
  }
  std::erase_if(built.seedings, [](const seeding& each) { return each.buyers.is_empty(); });
  check_seedings(built);
  check_concepts_are_sold(built, settings);
  return built;
}

scenario scenario_to_evolve(scenario base, const pitch_search_settings& search) {
  const change new_pitch{.concept_id = search.concept_id, .text = "any", .key = "market.evolve"};
  const auto index = concept_of(new_pitch, *base.terms.front()).value();
  base.name = evolved_scenario;
  base.evolved_concept = index;
  const auto has_first_pitch = [&](const auto& terms) {
    return terms->offers[index].pitch.text == base.evolved_product().text;
  };
  if (!base.sells(index) || !std::ranges::all_of(base.terms, has_first_pitch)) {
    throw setting_error{"market.evolve.concept",
                        "market.evolve.concept must be on sale in the scenario \"base\", with one text in "
                        "all rounds. Choose another concept, or change that scenario."};
  }
  return base;
}

/// Rounds that shared their terms still do.
scenario with_changed_terms(const scenario& rules, const std::function<void(market_terms&)>& alter) {
  auto changed = rules;
  std::shared_ptr<market_terms> terms;
  for (std::size_t round = 0; round < rules.rounds(); ++round) {
    if (round == 0 || rules.terms[round] != rules.terms[round - 1]) {
      terms = std::make_shared<market_terms>(*rules.terms[round]);
      alter(*terms);
    }
    changed.terms[round] = terms;
  }
  return changed;
}

}  // namespace

bool scenario::recommends() const {
  return std::ranges::any_of(
      terms, [](const auto& each) { return each->shop.ranking == shop_ranking::recommended; });
}

bool scenario::sells(std::size_t concept_index) const {
  return std::ranges::any_of(terms, [&](const auto& each) { return each->offers[concept_index].is_on_sale; });
}

scenario scenario::without_word_of_mouth() const {
  return with_changed_terms(*this, [](market_terms& changed) {
    changed.talk = 0;
    changed.shop = {changed.shop.visits, shop_ranking::random, changed.shop.listed, false, false};
  });
}

scenario scenario::with_pitch(const std::string& text) const {
  return with_changed_terms(
      *this, [&](market_terms& changed) { changed.offers[evolved_concept.value()].pitch.text = text; });
}

std::vector<scenario> scenarios_of(const market_settings& settings,
                                   const std::vector<survey::stimulus>& concepts) {
  const auto opening = opening_terms(settings, concepts);
  std::vector scenarios{scenario_named(std::string{base_scenario}, settings, opening)};
  for (const auto& entry : settings.changes) {
    if (std::ranges::count(scenarios, entry.scenario, &scenario::name) == 0) {
      scenarios.push_back(scenario_named(entry.scenario, settings, opening));
    }
  }
  if (settings.evolve) {
    scenarios.push_back(scenario_to_evolve(scenarios.front(), *settings.evolve));
  }
  return scenarios;
}

}  // namespace understudy::market
