#include "simulation/survey/recruiting.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/cancellation.hpp"
#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "metrics/statistics.hpp"
#include "simulation/people/inputs.hpp"
#include "simulation/survey/people.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t drawn_people = 200;

/// The attributes are independent, and a larger panel starts with the same people.
void enrol_drawn(const survey_settings& chosen, std::uint64_t seed, enrolment& panel,
                 report::result_schema& found) {
  const auto size = chosen.size.value_or(drawn_people);
  std::vector<std::vector<std::uint32_t>> decks;
  decks.reserve(chosen.quotas.size());
  for (const auto& each : chosen.quotas) {
    decks.push_back(each.deal(size, seed));
  }
  const auto attributes_of = [&](std::size_t person) {
    auto attributes = json::object();
    for (std::size_t place = 0; const auto& each : chosen.quotas) {
      attributes[each.attribute] = each.values[decks[place++][person]];
    }
    return attributes;
  };
  for (std::size_t person = 0; person < size; ++person) {
    cancellation_point();
    panel.observe(attributes_of(person));
  }
  panel.settle();
  for (std::size_t person = 0; person < size; ++person) {
    panel.add(fmt::format("p{:07}", person + 1), {.attributes = attributes_of(person)});
  }
  found.notes.push_back(
      fmt::format("Drew {} from the quotas, each attribute on its own.", counted(size, "respondent")));
}

stimulus stimulus_of(const people::cohort& people, const std::string& id) {
  const auto& item = *std::ranges::lower_bound(people.items, id, {}, &people::item::id);
  stimulus shown{id, item.title.empty() ? "item " + id : item.title};
  for (const auto& [name, text] :
       {std::pair{"brand", item.brand},
        {"about it", abbreviate(item.description, people::description_bytes_max)}}) {
    if (!text.empty()) {
      shown.details[name] = text;
    }
  }
  return shown;
}

bool has_stars(const people::review& one) {
  return one.rating && *one.rating >= 1 && *one.rating <= stars_max;
}

respondent respondent_of(const people::cohort& people, const people::consumer& who, bool shows_stars) {
  respondent made;
  metrics::running_mean stars;
  for (const auto& past : who.history) {
    const bool is_rated = shows_stars && has_stars(past);
    made.history.push_back({{"title", stimulus_of(people, past.item).text},
                            {"stars", is_rated ? json(fmt::format("{:g}", *past.rating)) : json()},
                            {"review", past.text}});
    if (is_rated) {
      stars.add(*past.rating);
    }
  }
  const auto usual = stars.estimate();
  if (usual.n > 0) {
    made.attributes["usual_stars"] = std::to_string(std::lround(usual.mean));
  }
  if (shows_stars && has_stars(who.held_out)) {
    made.held_out = {{"item", stimulus_of(people, who.held_out.item)},
                     {"text", who.held_out.text},
                     {"stars", *who.held_out.rating},
                     {"usual_stars", usual.n > 0 ? json(usual.mean) : json()}};
  }
  return made;
}

/// Returns those whose held-out review has stars.
std::set<std::string> enrol_reviewers(const simulation::data_files& files,
                                      const people::review_settings& review_history,
                                      const simulation::study_setup& given,
                                      const simulation::input_sink& store, enrolment& panel,
                                      report::result_schema& found) {
  const auto items = files.contains("items") ? std::optional{files.at("items")} : std::nullopt;
  auto rules = review_history.rules(given.seed);
  rules.needs_ratings = true;
  rules.table = "panel";
  const auto people = people::select_cohort(files.at("reviews"), items, given.columns, rules);
  store_cohort(people, store, review_history.max_other_reviews);
  account_for(found, people);

  const auto is_off_scale = [](const people::review& one) { return one.rating > stars_max; };
  const bool shows_stars = std::ranges::none_of(people.consumers, [&](const auto& who) {
    return is_off_scale(who.held_out) || std::ranges::any_of(who.history, is_off_scale);
  });
  if (!shows_stars) {
    found.notes.emplace_back(
        "Some ratings are above 5, so none is taken for stars, and there is no back-test.");
  }
  for (const auto& who : people.consumers) {
    panel.observe(respondent_of(people, who, shows_stars).attributes);
  }
  panel.settle();
  std::set<std::string> testable;
  for (const auto& who : people.consumers) {
    auto made = respondent_of(people, who, shows_stars);
    if (!made.held_out.is_null()) {
      testable.insert(who.id);
    }
    panel.add(who.id, std::move(made));
  }
  return testable;
}

}  // namespace

recruits recruit(const simulation::data_files& files, const survey_settings& chosen,
                 const simulation::study_setup& given, disclosure& columns,
                 const simulation::input_sink& store, report::result_schema& found) {
  enrolment panel{chosen, columns, store, found};
  recruits made;
  std::set<std::string> testable;
  if (chosen.review_history) {
    testable = enrol_reviewers(files, *chosen.review_history, given, store, panel, found);
  } else if (files.contains("people")) {
    made.are_weighted = enrol_people(files.at("people"), chosen, given, panel, found);
  } else {
    enrol_drawn(chosen, given.seed, panel, found);
  }
  auto ids = panel.finish(given.seed);
  made.size = ids.size();
  std::erase_if(ids, [&](const std::string& id) { return !testable.contains(id); });
  ids.resize(made.back_tested = std::min(ids.size(), chosen.back_test));
  store("back-tested", ids);
  found.data["weighted"] = made.are_weighted;
  return made;
}

}  // namespace understudy::survey
