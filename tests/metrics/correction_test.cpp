#include "metrics/correction.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/seeded_rng.hpp"

namespace understudy::metrics {
namespace {

real_sample first_of(std::size_t labelled, std::size_t people) {
  real_sample sample{std::vector<std::size_t>(labelled), std::vector<std::size_t>(people - labelled)};
  std::iota(sample.labelled.begin(), sample.labelled.end(), 0);
  std::iota(sample.unlabelled.begin(), sample.unlabelled.end(), labelled);
  return sample;
}

// The expected values are those of ppi-python 0.2.3.
TEST(correction, equals_the_reference_with_and_without_weights) {
  for (const auto& [weight_step, mean, error] : {std::tuple{0.0, 3.363871411209452, 0.1478520912391494},
                                                 {0.5, 3.362295131727214, 0.17251289863698624}}) {
    std::vector<double> real(300);
    std::vector<double> predicted(300);
    std::vector<double> weights(300);
    for (int index = 0; index < 300; ++index) {
      real[index] = 1 + index * 7 % 5 + static_cast<int>(index % 3 == 0);
      predicted[index] = 0.6 * real[index] + index * 11 % 7 * 0.3;
      weights[index] = 1 + index % 4 * weight_step;
    }
    const auto estimate = prediction_powered_mean(
        std::span{real}.first(40), std::span{predicted}.first(40), std::span{weights}.first(40),
        std::span{predicted}.subspan(40), std::span{weights}.subspan(40));
    EXPECT_NEAR(estimate.mean, mean, 1e-10);
    EXPECT_NEAR(estimate.standard_error, error, 1e-10);
  }
}

struct trial_design {
  std::size_t labelled = 0;
  /// How much of the truth the model sees, from 0 to 1.
  double skill = 0;
  /// Only those with a taste above this are in the base.
  double base_from = 0;
};

/// The coverage, and the squared error of the real answers alone over that of the corrected mean. The answer
/// is a person's taste, which is uniform from 0 to 1, and the model is biased.
std::pair<double, double> simulate(const trial_design& design, int trials) {
  constexpr std::size_t people = 300;
  const auto truth = (1 + design.base_from) / 2;
  const auto sample = first_of(design.labelled, people);
  seeded_rng rng{1, {"coverage"}};
  double covered = 0;
  std::array<double, 2> errors{};
  for (int trial = 0; trial < trials; ++trial) {
    variable real(people, absent);
    variable simulated(people);
    std::vector<double> weights(people);
    for (std::size_t person = 0; person < people; ++person) {
      const auto taste = rng.uniform();
      weights[person] = 0.5 + rng.uniform();
      simulated[person] = 3 + design.skill * taste + (1 - design.skill) * rng.uniform();
      real[person] = person < design.labelled && taste >= design.base_from ? taste : absent;
    }
    predictor_table table{people};
    table.add(simulated);
    const auto predicted = answer_predictor{table, 1}.predict(real, simulated, sample);
    const auto corrected = correct_mean(real, predicted, weights, sample).value();
    const auto [low, high] = corrected.estimate(std::pair{0, 1}).ci95.value();
    covered += low <= truth && truth <= high ? 1 : 0;
    errors[0] += std::pow(correct_mean(real, {}, weights, sample).value().mean - truth, 2);
    errors[1] += std::pow(corrected.mean - truth, 2);
  }
  return {covered / trials, errors[0] / errors[1]};
}

TEST(correction, intervals_hold_with_few_people_a_useless_model_or_a_skip) {
  for (const auto& design : {trial_design{6, 0.7}, {25, 0.7}, {60, 0}, {60, 0.7, 0.4}}) {
    const auto [coverage, gain] = simulate(design, 400);
    EXPECT_GE(coverage, 0.925) << design.labelled << ' ' << design.skill;
    EXPECT_GE(gain, 0.93) << design.labelled << ' ' << design.skill;
  }
}

TEST(correction, a_good_model_makes_real_answers_count_for_more) {
  const auto [coverage, gain] = simulate({50, 0.7}, 400);
  EXPECT_NEAR(coverage, 0.95, 0.025);
  EXPECT_GT(gain, 2.5);
}

TEST(correction, no_prediction_uses_the_persons_own_answer) {
  constexpr std::size_t people = 60;
  seeded_rng rng{1, {"noise"}};
  const auto noise = [&] {
    variable values(people);
    std::ranges::generate(values, [&] { return rng.uniform(); });
    return values;
  };
  // With more predictors than people, a fit that included the person would match them.
  predictor_table table{people};
  while (table.size() < 2 * people) {
    table.add(noise());
  }
  answer_predictor predictor{table, table.size()};
  running_mean correlations;
  for (int trial = 0; trial < 40; ++trial) {
    const auto real = noise();
    correlations.add(correlation(real, predictor.predict(real, noise(), first_of(people, people))).value());
  }
  EXPECT_LT(correlations.estimate().mean, 0.1);
}

TEST(correction, a_column_that_only_the_real_people_have_does_not_narrow_the_interval) {
  constexpr std::size_t people = 400;
  seeded_rng rng{1, {"copy"}};
  variable real(people, absent);
  std::generate_n(real.begin(), 50, [&] { return rng.uniform(); });
  predictor_table table{people};
  table.add(real);
  const auto sample = first_of(50, people);
  const auto predicted = answer_predictor{table, 1}.predict(real, {}, sample);
  EXPECT_NEAR(correct_mean(real, predicted, std::vector(people, 1.0), sample).value().worth, 50, 1e-6);
}

TEST(correction, nor_does_a_simulated_answer_that_only_the_real_people_have) {
  constexpr std::size_t people = 400;
  seeded_rng rng{1, {"cell"}};
  variable real(people, absent);
  std::generate_n(real.begin(), 50, [&] { return rng.uniform(); });
  const predictor_table table{people};
  const auto sample = first_of(50, people);
  const auto predicted = answer_predictor{table, 0}.predict(real, real, sample);
  EXPECT_NEAR(correct_mean(real, predicted, std::vector(people, 1.0), sample).value().worth, 50, 1e-6);
}

TEST(correction, a_range_needs_nine_checks_and_fieldwork_shrinks_with_the_correlation) {
  EXPECT_FALSE(conformal_margin({1, 2, 3, 4, 5, 6, 7, 8}, 0.9));
  EXPECT_EQ(conformal_margin({9, 1, 2, 3, 4, 5, 6, 7, 8}, 0.9), 9);
  std::vector<double> gaps(19);
  std::iota(gaps.begin(), gaps.end(), 1);
  EXPECT_EQ(conformal_margin(gaps, 0.9), 18);

  const auto needed = real_answers_needed(400, 2000, 0.7);
  EXPECT_NEAR(needed * 2000 / (needed + 0.51 * (2000 - needed)), 400, 1e-9);
  EXPECT_DOUBLE_EQ(real_answers_needed(400, 2000, 0), 400);
}

}  // namespace
}  // namespace understudy::metrics
