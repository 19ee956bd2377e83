#include "studies/panel/report/validation.hpp"

#include <cmath>
#include <numeric>

#include "report/estimates.hpp"

namespace understudy::report::panel {
namespace {

/// Of one concept: the simulated answers, and the real ones.
using tally_pair = std::pair<const tally*, const tally*>;

json concept_ranking(const question& asked, const std::vector<tally_pair>& concepts) {
  std::vector<double> simulated;
  std::vector<double> real;
  for (const auto& [ours, theirs] : concepts) {
    for (std::size_t option = 0; option < (asked.across_concepts ? asked.options.size() : 1); ++option) {
      simulated.push_back(asked.across_concepts ? ours->standing_of(option) : ours->mean().estimate().mean);
      real.push_back(asked.across_concepts ? theirs->standing_of(option) : theirs->mean().estimate().mean);
    }
  }
  const auto correlation = metrics::rank_correlation(simulated, real);
  return correlation ? json(*correlation) : json();
}

double similarity_of(const question& asked, const tally& ours, const tally& theirs) {
  if (asked.type != "multi") {
    return (asked.is_numeric() ? metrics::ks_similarity : metrics::overlap)(ours.weights(), theirs.weights());
  }
  metrics::running_mean gap;
  for (std::size_t option = 0; option < asked.options.size(); ++option) {
    gap.add(std::abs(ours.standing_of(option) - theirs.standing_of(option)));
  }
  return 1 - gap.estimate().mean;
}

std::vector<double> mean_shares(const question& asked, const std::vector<tally_pair>& concepts,
                                const tally* tally_pair::* side) {
  std::vector<double> shares;
  for (const auto& each : concepts) {
    const auto points = member((each.*side)->describe(asked), "distribution");
    shares.resize(points.size());
    for (std::size_t place = 0; place < shares.size(); ++place) {
      shares[place] += points.at(place).at("share").get<double>() / static_cast<double>(concepts.size());
    }
  }
  return shares;
}

/// What answers at random come to. A free number has none.
tally uniform_guess(const question& asked) {
  tally guess;
  if (asked.has_points()) {
    for (int point = asked.min; point <= asked.max; ++point) {
      guess.add(reading::of(asked, point), 1);
    }
  } else if (asked.has_options()) {
    reading even;
    for (std::size_t option = 0; option < asked.options.size(); ++option) {
      even.shares.emplace_back(option,
                               asked.type == "multi" ? 0.5 : 1 / static_cast<double>(asked.options.size()));
    }
    guess.add(even, 1);
  }
  return guess;
}

/// The mean gap between a value and one that is drawn from the guesses, of which there are some.
double expected_error(const metrics::distribution& guesses, double value) {
  metrics::weighted_mean error;
  for (const auto& [guess, weight] : guesses) {
    error.add(std::abs(guess - value), weight);
  }
  return error.estimate().mean;
}

/// Each figure is a mean over the concepts that have answers on both sides.
json describe_gap(const question& asked, std::string_view source, std::string_view method,
                  std::vector<tally_pair> concepts, const metrics::mean_estimate& error) {
  std::erase_if(concepts, [](const tally_pair& each) {
    return each.first->mean().count() == 0 || each.second->mean().count() == 0;
  });
  metrics::running_mean similarity;
  metrics::running_mean mean_error;
  std::size_t real_answers = 0;
  for (const auto& [ours, theirs] : concepts) {
    similarity.add(similarity_of(asked, *ours, *theirs));
    mean_error.add(std::abs(ours->mean().estimate().mean - theirs->mean().estimate().mean));
    real_answers += theirs->mean().count();
  }
  return {{"question", asked.id},
          {"source", source},
          {"method", method},
          {"real_answers", real_answers},
          {"ks_similarity", asked.is_numeric() ? mean_or_null(similarity) : json()},
          {"overlap", asked.is_numeric() ? json() : mean_or_null(similarity)},
          {"mean_error", asked.is_numeric() ? mean_or_null(mean_error) : json()},
          {"rating_error", describe(error)},
          {"concept_ranking", concept_ranking(asked, concepts)},
          {"shares", mean_shares(asked, concepts, &tally_pair::first)},
          {"real_shares", mean_shares(asked, concepts, &tally_pair::second)}};
}

}  // namespace

human_check::human_check(const json& answers, const std::vector<question_findings>& findings, double level)
    : findings_{findings}, level_{level} {
  for (const auto& each : findings) {
    const std::vector<tally> none(each.count_concepts());
    sides_.push_back({none, none, none, none, std::vector<metrics::distribution>(none.size())});
  }
  for (const auto& one : answers) {
    const auto place = place_of(one.at(2));
    const auto about = findings[place].place_of(one.at(1));
    auto given = reading::of(findings[place].asked(), one.at(3));
    sides_[place].real[about].add(given, one.size() > 4 ? one.at(4).get<double>() : 1);
    by_user_[one.at(0)].push_back({place, about, std::move(given)});
  }
}

std::size_t human_check::place_of(const json& question_id) const {
  return std::ranges::find(findings_, to_display_string(question_id),
                           [](const auto& each) { return each.asked().id; }) -
         findings_.begin();
}

void human_check::add(const respondent& who) {
  const auto own = by_user_.find(who.id);
  if (own == by_user_.end()) {
    return;
  }
  std::map<std::size_t, std::pair<matched_person, metrics::running_mean>> by_question;
  for (const auto& real : own->second) {
    const auto& findings = findings_[real.question];
    const auto row = std::ranges::find_if(who.rows, [&](const json& each) {
      return text_at(each, "question") == findings.asked().id &&
             findings.place_of(each.at("concept")) == real.about;
    });
    if (row == who.rows.end()) {
      continue;
    }
    const auto simulated = reading::of_row(findings.asked(), *row);
    const auto weight = findings.weight_of(who, real.about);
    sides_[real.question].matched_panel[real.about].add(simulated, weight);
    sides_[real.question].matched_real[real.about].add(real.given, weight);
    if (findings.asked().is_numeric()) {
      auto& [person, error] = by_question[real.question];
      person.weight = weight;
      person.answers.emplace_back(real.about, real.given.value);
      error.add(std::abs(simulated.value - real.given.value));
    }
  }
  for (auto& [place, answered] : by_question) {
    sides_[place].error.add(answered.second.estimate().mean, answered.first.weight);
    sides_[place].matched.push_back(std::move(answered.first));
  }
}

void human_check::add_baseline(const json& row) {
  const auto place = place_of(row.at("question"));
  const auto about = findings_[place].place_of(row.at("concept"));
  const auto given = reading::of_row(findings_[place].asked(), row);
  sides_[place].baseline[about].add(given, 1);
  ++sides_[place].baseline_values[about][given.value];
}

/// A few ids in common may be chance.
bool human_check::sides::has_enough_matched() const {
  constexpr std::size_t answers_min = 30;
  const auto count_in = [](const std::vector<tally>& tallies) {
    return std::transform_reduce(tallies.begin(), tallies.end(), std::size_t{0}, std::plus{},
                                 [](const tally& each) { return each.mean().count(); });
  };
  return count_in(matched_real) >= answers_min || 2 * count_in(matched_real) >= count_in(real);
}

metrics::weighted_mean human_check::sides::error_of(const std::vector<metrics::distribution>& guesses) const {
  metrics::weighted_mean all;
  for (const auto& [weight, answers] : matched) {
    metrics::running_mean own;
    for (const auto& [about, value] : answers) {
      if (!guesses[about].empty()) {
        own.add(expected_error(guesses[about], value));
      }
    }
    if (own.estimate().n > 0) {
      all.add(own.estimate().mean, weight);
    }
  }
  return all;
}

void human_check::describe(json& entries) const {
  for (std::size_t place = 0; place < sides_.size(); ++place) {
    const auto& own = sides_[place];
    const auto& asked = findings_[place].asked();
    const bool is_matched = own.has_enough_matched();
    const auto add = [&](std::string_view method, const metrics::weighted_mean& error,
                         const std::function<const tally&(std::size_t about)>& simulated) {
      std::vector<tally_pair> concepts;
      concepts.reserve(own.real.size());
      for (std::size_t about = 0; about < own.real.size(); ++about) {
        concepts.emplace_back(&simulated(about), &(is_matched ? own.matched_real : own.real)[about]);
      }
      auto entry = describe_gap(asked, "human_answers", method, std::move(concepts), error.estimate(level_));
      entry["same_people"] = is_matched;
      if (entry.at("real_answers") > 0) {
        entries.push_back(std::move(entry));
      }
    };
    const auto guess = uniform_guess(asked);
    const auto before = entries.size();
    add("persona", own.error, [&](std::size_t about) -> const tally& {
      return is_matched ? own.matched_panel[about] : findings_[place].total(about);
    });
    if (entries.size() > before) {
      add("no-persona", own.error_of(own.baseline_values),
          [&](std::size_t about) -> const tally& { return own.baseline[about]; });
      add("uniform", own.error_of(std::vector(own.real.size(), guess.weights())),
          [&](std::size_t) -> const tally& { return guess; });
    }
  }
}

void describe_back_test(const std::vector<json>& rows, double level, json& entries) {
  const question stars{.id = "stars", .type = "review", .min = 1, .max = 5};
  std::map<std::string, int> rows_by_user;
  for (const auto& row : rows) {
    ++rows_by_user[row.at("user")];
  }
  for (const auto& [method, rows_of, field] : {std::tuple{"persona", "persona", "stars"},
                                               {"no-persona", "no-persona", "stars"},
                                               {"usual-stars", "persona", "usual_stars"}}) {
    std::pair<tally, tally> all;
    std::map<std::string, std::pair<tally, tally>> by_item;
    metrics::running_mean error;
    for (const auto& row : rows) {
      if (text_at(row, "method") != rows_of || rows_by_user.at(row.at("user")) < 2 ||
          row.at(field).is_null()) {
        continue;
      }
      const auto ours = reading::of(stars, row.at(field));
      const auto theirs = reading::of(stars, row.at("real_stars"));
      for (auto* counted : {&all, &by_item[row.at("item")]}) {
        counted->first.add(ours, 1);
        counted->second.add(theirs, 1);
      }
      error.add(std::abs(ours.value - theirs.value));
    }
    std::vector<tally_pair> items;
    std::ranges::transform(by_item, std::back_inserter(items), [](const auto& each) {
      return tally_pair{&each.second.first, &each.second.second};
    });
    if (!items.empty()) {
      entries.emplace_back(describe_gap(stars, "held_out_reviews", method, {{&all.first, &all.second}},
                                        error.estimate(level)))["concept_ranking"] =
          concept_ranking(stars, items);
    }
  }
  const auto guess = uniform_guess(stars);
  tally real;
  metrics::running_mean error;
  for (const auto& row : rows) {
    if (text_at(row, "method") == "persona" && rows_by_user.at(row.at("user")) == 2) {
      real.add(reading::of(stars, row.at("real_stars")), 1);
      error.add(expected_error(guess.weights(), row.at("real_stars")));
    }
  }
  if (real.mean().count() > 0) {
    entries.push_back(
        describe_gap(stars, "held_out_reviews", "uniform", {{&guess, &real}}, error.estimate(level)));
  }
}

}  // namespace understudy::report::panel
