#include "studies/panel/report/validation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>

#include "report/estimates.hpp"
#include "simulation/survey/answer_cells.hpp"

namespace understudy::panel {
namespace {

/// Of one concept: the simulated answers, and the real ones.
using tally_pair = std::pair<const answer_tally*, const answer_tally*>;

std::optional<double> concept_ranking(const stored_question& question,
                                      const std::vector<tally_pair>& concepts) {
  std::vector<double> simulated;
  std::vector<double> real;
  for (const auto& [simulated_side, real_side] : concepts) {
    for (std::size_t option = 0; option < (question.across_concepts ? question.options.size() : 1);
         ++option) {
      simulated.push_back(question.across_concepts ? simulated_side->option_score(option)
                                                   : simulated_side->mean().estimate().mean);
      real.push_back(question.across_concepts ? real_side->option_score(option)
                                              : real_side->mean().estimate().mean);
    }
  }
  return metrics::rank_correlation(simulated, real);
}

double similarity_of(const stored_question& question, const answer_tally& simulated_side,
                     const answer_tally& real_side) {
  if (!question.is(survey::question_type::multi)) {
    return (question.is_numeric() ? metrics::ks_similarity : metrics::overlap)(simulated_side.weights(),
                                                                               real_side.weights());
  }
  metrics::running_mean gap;
  for (std::size_t option = 0; option < question.options.size(); ++option) {
    gap.add(std::abs(simulated_side.option_score(option) - real_side.option_score(option)));
  }
  return 1 - gap.estimate().mean;
}

std::vector<double> mean_shares(const stored_question& question, const std::vector<tally_pair>& concepts,
                                const answer_tally* tally_pair::* side) {
  std::vector<double> shares;
  for (const auto& sides : concepts) {
    const auto points = (sides.*side)->summarise(question).distribution;
    shares.resize(points.size());
    for (std::size_t index = 0; index < shares.size(); ++index) {
      shares[index] += points[index].share.value_or(0) / static_cast<double>(concepts.size());
    }
  }
  return shares;
}

/// The distribution of random answers. It is empty for a free number.
answer_tally uniform_guess(const stored_question& question) {
  answer_tally guess;
  if (question.has_points()) {
    for (int point = question.lowest(); point <= question.highest(); ++point) {
      guess.add(numeric_answer::of(question, point), 1);
    }
  } else if (question.has_options()) {
    numeric_answer even;
    for (std::size_t option = 0; option < question.options.size(); ++option) {
      even.shares.emplace_back(option, question.is(survey::question_type::multi)
                                           ? 0.5
                                           : 1 / static_cast<double>(question.options.size()));
    }
    guess.add(even, 1);
  }
  return guess;
}

/// The mean gap between a value and one that is drawn from the guesses, which must not be empty.
double expected_error(const metrics::distribution& guesses, double value) {
  metrics::weighted_mean error;
  for (const auto& [guess, weight] : guesses) {
    error.add(std::abs(guess - value), weight);
  }
  return error.estimate().mean;
}

/// Each figure is a mean over the concepts that have answers on both sides.
validation_result compare_sides(const stored_question& question, std::string_view method,
                                std::vector<tally_pair> concepts, const metrics::mean_estimate& error) {
  std::erase_if(concepts, [](const tally_pair& sides) {
    return sides.first->mean().count() == 0 || sides.second->mean().count() == 0;
  });
  metrics::running_mean similarity;
  metrics::running_mean mean_error;
  std::size_t real_answers = 0;
  for (const auto& [simulated_side, real_side] : concepts) {
    similarity.add(similarity_of(question, *simulated_side, *real_side));
    mean_error.add(std::abs(simulated_side->mean().estimate().mean - real_side->mean().estimate().mean));
    real_answers += real_side->mean().count();
  }
  return {.question = question,
          .method = std::string{method},
          .real_answers = real_answers,
          .similarity = report::mean_of(similarity),
          .mean_error = question.is_numeric() ? report::mean_of(mean_error) : std::nullopt,
          .rating_error = report::estimate::of(error),
          .concept_ranking = concept_ranking(question, concepts),
          .shares = mean_shares(question, concepts, &tally_pair::first),
          .real_shares = mean_shares(question, concepts, &tally_pair::second)};
}

}  // namespace

human_comparison::human_comparison(const json& answers, const stored_panel& panel,
                                   const std::vector<question_counter>& counters, double level)
    : panel_{panel}, counters_{counters}, level_{level} {
  for (const auto& counter : counters) {
    const std::vector<answer_tally> none(counter.concept_count());
    sides_.push_back({none, none, none, none, std::vector<metrics::distribution>(none.size())});
  }
  for (const auto& entry : answers) {
    const auto index = panel.question_index_of(to_display_string(entry.at(2)));
    const auto concept_index = panel.concept_index_of(report::unless_null<std::string>(entry.at(1)));
    auto answer = numeric_answer::of(counters[index].question(), entry.at(3));
    sides_[index].real[concept_index].add(answer, entry.size() > 4 ? entry.at(4).get<double>() : 1);
    by_user_[survey::matching_id(to_display_string(entry.at(0)))].push_back(
        {index, concept_index, std::move(answer)});
  }
}

void human_comparison::add(const respondent_rows& person) {
  const auto real_answers = by_user_.find(survey::matching_id(person.id));
  if (real_answers == by_user_.end()) {
    return;
  }
  std::map<std::size_t, std::pair<matched_person, metrics::running_mean>> by_question;
  for (const auto& real : real_answers->second) {
    const auto& counter = counters_[real.question];
    const auto* row = person.find_answer(real.question, counter.concept_id(real.concept_index));
    if (row == nullptr) {
      continue;
    }
    const auto simulated = numeric_answer::of_row(counter.question(), *row);
    const auto weight = counter.weight_of(person, real.concept_index);
    sides_[real.question].matched_panel[real.concept_index].add(simulated, weight);
    sides_[real.question].matched_real[real.concept_index].add(real.answer, weight);
    if (counter.question().is_numeric() && !simulated.outside && !real.answer.outside) {
      auto& [matched, error] = by_question[real.question];
      matched.weight = weight;
      matched.answers.emplace_back(real.concept_index, real.answer.value);
      error.add(std::abs(simulated.value - real.answer.value));
    }
  }
  for (auto& [index, answered] : by_question) {
    sides_[index].error.add(answered.second.estimate().mean, answered.first.weight);
    sides_[index].matched.push_back(std::move(answered.first));
  }
}

void human_comparison::add_baseline(const answer_row& row) {
  const auto index = panel_.question_index_of(row.question_id);
  const auto concept_index = panel_.concept_index_of(row.concept_id);
  const auto answer = numeric_answer::of_row(counters_[index].question(), row);
  sides_[index].baseline[concept_index].add(answer, 1);
  if (!answer.outside) {
    ++sides_[index].baseline_values[concept_index][answer.value];
  }
}

/// A few shared ids may be a coincidence, and not the same people.
bool human_comparison::question_sides::has_enough_matched() const {
  constexpr std::size_t answers_min = 30;
  const auto count_in = [](const std::vector<answer_tally>& tallies) {
    return std::transform_reduce(tallies.begin(), tallies.end(), std::size_t{0}, std::plus{},
                                 [](const answer_tally& tally) { return tally.mean().count(); });
  };
  return count_in(matched_real) >= answers_min || 2 * count_in(matched_real) >= count_in(real);
}

metrics::weighted_mean human_comparison::question_sides::error_of(
    const std::vector<metrics::distribution>& guesses) const {
  metrics::weighted_mean all;
  for (const auto& [weight, answers] : matched) {
    metrics::running_mean person_error;
    for (const auto& [concept_index, value] : answers) {
      if (!guesses[concept_index].empty()) {
        person_error.add(expected_error(guesses[concept_index], value));
      }
    }
    if (person_error.estimate().n > 0) {
      all.add(person_error.estimate().mean, weight);
    }
  }
  return all;
}

std::vector<validation_result> human_comparison::results() const {
  std::vector<validation_result> entries;
  for (std::size_t index = 0; index < sides_.size(); ++index) {
    const auto& both = sides_[index];
    const auto& question = counters_[index].question();
    const bool is_matched = both.has_enough_matched();
    const auto add = [&](std::string_view method, const metrics::weighted_mean& error,
                         const std::function<const answer_tally&(std::size_t concept_index)>& simulated) {
      std::vector<tally_pair> concepts;
      concepts.reserve(both.real.size());
      for (std::size_t concept_index = 0; concept_index < both.real.size(); ++concept_index) {
        concepts.emplace_back(&simulated(concept_index),
                              &(is_matched ? both.matched_real : both.real)[concept_index]);
      }
      auto entry = compare_sides(question, method, std::move(concepts), error.estimate(level_));
      entry.same_people = is_matched;
      if (entry.real_answers > 0) {
        entries.push_back(std::move(entry));
      }
    };
    const auto guess = uniform_guess(question);
    const auto before = entries.size();
    add("persona", both.error, [&](std::size_t concept_index) -> const answer_tally& {
      return is_matched ? both.matched_panel[concept_index] : counters_[index].total(concept_index).answers();
    });
    if (entries.size() > before) {
      add("no-persona", both.error_of(both.baseline_values),
          [&](std::size_t concept_index) -> const answer_tally& { return both.baseline[concept_index]; });
      add("uniform", both.error_of(std::vector(both.real.size(), guess.weights())),
          [&](std::size_t) -> const answer_tally& { return guess; });
    }
  }
  return entries;
}

std::vector<validation_result> back_test_results(std::vector<back_test_row> rows, double level) {
  const auto stars = stored_question::stars("stars");
  std::map<std::string, int> rows_by_user;
  for (const auto& row : rows) {
    ++rows_by_user[row.user];
  }
  std::erase_if(rows, [&](const back_test_row& row) { return rows_by_user.at(row.user) < 2; });

  std::vector<validation_result> entries;
  for (const std::string_view method : {"persona", "no-persona", "usual-stars"}) {
    const bool is_usual = method == "usual-stars";
    std::pair<answer_tally, answer_tally> all;
    std::map<std::string, std::pair<answer_tally, answer_tally>> by_item;
    metrics::running_mean error;
    for (const auto& row : rows) {
      if (is_usual ? row.method != "persona" || !row.usual_stars : row.method != method) {
        continue;
      }
      const auto simulated = numeric_answer::of(stars, is_usual ? row.usual_stars.value() : row.stars);
      const auto real = numeric_answer::of(stars, row.real_stars);
      for (auto* counted : {&all, &by_item[row.item]}) {
        counted->first.add(simulated, 1);
        counted->second.add(real, 1);
      }
      error.add(std::abs(simulated.value - real.value));
    }
    std::vector<tally_pair> items;
    std::ranges::transform(by_item, std::back_inserter(items), [](const auto& item) {
      return tally_pair{&item.second.first, &item.second.second};
    });
    if (!items.empty()) {
      entries.emplace_back(compare_sides(stars, method, {{&all.first, &all.second}}, error.estimate(level)))
          .concept_ranking = concept_ranking(stars, items);
    }
  }

  const auto guess = uniform_guess(stars);
  answer_tally real;
  metrics::running_mean error;
  for (const auto& row : rows) {
    if (row.method == "persona") {
      real.add(numeric_answer::of(stars, row.real_stars), 1);
      error.add(expected_error(guess.weights(), row.real_stars));
    }
  }
  if (!rows.empty()) {
    entries.push_back(compare_sides(stars, "uniform", {{&guess, &real}}, error.estimate(level)));
  }
  for (auto& entry : entries) {
    entry.is_back_test = true;
  }
  return entries;
}

}  // namespace understudy::panel
