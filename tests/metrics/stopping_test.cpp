#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/json.hpp"
#include "tests/metrics/stopping_trials.hpp"

namespace understudy::testing {
namespace {

using metrics::stop_reason;
using ::testing::ElementsAre;

metrics::stopping_design leader_among(std::size_t people, double significance = 0.05) {
  metrics::stopping_design design{.seeks_leader = true, .significance = significance, .people_min = 20};
  design.people = people;
  return design;
}

metrics::stopping_design margin_among(std::size_t people, double margin, double significance = 0.05) {
  auto design = leader_among(people, significance);
  design.seeks_leader = false;
  design.margin = margin;
  return design;
}

stopping_trials over_seeds(int seeds, const answer_model& model, const metrics::stopping_design& design) {
  stopping_trials trials;
  for (int seed = 0; seed < seeds; ++seed) {
    trials.run(model, design, seed);
  }
  return trials;
}

// At so loose a level, a few seeds tell a valid rule from an invalid one.
TEST(stopping_rule, equal_concepts_seldom_get_a_leader_where_a_plain_test_would_often_name_one) {
  for (const auto& model :
       std::vector<answer_model>{{.means = {0.6, 0.6}},
                                 {.means = {0.6, 0.6, 0.6}, .trials = 1},
                                 {.means = {0.6, 0.6}, .heavy_weight = 6},
                                 {.means = {0.6, 0.6}, .is_monadic = true},
                                 {.means = {0.6, 0.6}, .screened_out = 0.3, .missing = 0.3}}) {
    const auto trials = over_seeds(100, model, leader_among(400, 0.2));
    EXPECT_LE(trials.wrongly_ruled_out, 20);
    EXPECT_LE(trials.missed_differences, 20);
    EXPECT_GT(trials.wrong_by_plain_test, 20);
  }
}

TEST(stopping_rule, a_planted_leader_is_found_early_in_every_design) {
  for (const auto& model :
       std::vector<answer_model>{{.means = {0.45, 0.7, 0.2}},
                                 {.means = {0.45, 0.7}, .heavy_weight = 6},
                                 {.means = {0.45, 0.7}, .is_monadic = true},
                                 {.means = {0.45, 0.7}, .screened_out = 0.3, .missing = 0.3}}) {
    const auto trials = over_seeds(20, model, leader_among(2000));
    EXPECT_EQ(trials.leaders, 20);
    EXPECT_EQ(trials.wrongly_ruled_out, 0);
    EXPECT_LT(trials.asked, trials.planned / 4);
  }
}

TEST(stopping_rule, a_margin_holds_its_mean_also_when_answers_are_rare_or_weighted) {
  for (const auto& model : std::vector<answer_model>{{.means = {0.5}, .trials = 1},
                                                     {.means = {0.02}, .trials = 1},
                                                     {.means = {0.5}, .heavy_weight = 6}}) {
    const auto trials = over_seeds(100, model, margin_among(2000, 0.1, 0.2));
    EXPECT_EQ(trials.margins, 100);
    EXPECT_LE(trials.missed_means, 20);
    EXPECT_LT(trials.people, 100 * 400);
  }
}

// Had the share been m, n answers of no would have had the chance (1 - m)^n. No valid interval is narrower.
TEST(confidence_sequence, answers_that_have_not_varied_leave_room_for_those_unseen) {
  const metrics::confidence_sequence sequence{{.people = 1000}};
  metrics::weighted_mean noes;
  EXPECT_EQ(sequence.interval(noes, 0.05), std::pair(0.0, 1.0));
  for (int count = 1; count <= 300; ++count) {
    noes.add(0, 1);
    const auto [low, high] = sequence.interval(noes, 0.05);
    EXPECT_EQ(low, 0);
    EXPECT_LE(std::pow(1 - high, count), 0.025) << count;
  }
  EXPECT_LT(sequence.interval(noes, 0.05).second, 0.025);
}

TEST(confidence_sequence, a_test_agrees_with_its_p_value_and_its_interval) {
  const metrics::confidence_sequence sequence{{.people = 500}};
  int differing = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    seeded_rng rng{seed, {}};
    const answer_model model{.means = {0.5, 0.4 + 0.4 * rng.uniform()}, .missing = seed % 2 == 0 ? 0 : 0.2};
    metrics::sample_pair samples;
    std::vector<std::optional<double>> values;
    for (int person = 0; person < 100; ++person) {
      model.draw(rng, values);
      samples.second.add(values[1].value(), 1);
      if (const auto first = values[0]) {
        samples.first.add(*first, 1);
        samples.overlap.add(*first, 1, values[1].value(), 1);
      }
    }
    const bool differ = sequence.differ(samples, 0.05);
    const auto [low, high] = sequence.difference_interval(samples, 0.05);
    EXPECT_EQ(sequence.p_value(samples) <= 0.05, differ) << seed;
    EXPECT_EQ(low > 0 || high < 0, differ) << seed;
    differing += differ ? 1 : 0;
  }
  EXPECT_THAT(differing, ::testing::AllOf(::testing::Gt(10), ::testing::Lt(50)));
}

/// Gives everybody the same values.
metrics::stopping_rule after_constant(metrics::stopping_design design,
                                      const std::vector<std::optional<double>>& values) {
  design.candidates = values.size();
  metrics::stopping_rule rule{design};
  while (!rule.reason()) {
    for (auto person = rule.people(); person < rule.next_look(); ++person) {
      rule.add(values, 1);
    }
    rule.look();
  }
  return rule;
}

TEST(stopping_rule, a_tie_ends_at_the_whole_sample_or_at_the_margin) {
  auto design = leader_among(500);
  const auto whole = after_constant(design, {0.5, 0.5, 0.1});
  EXPECT_EQ(whole.reason(), stop_reason::whole_sample);
  EXPECT_EQ(whole.people(), 500);
  EXPECT_LT(whole.ruled_out_at(2).value_or(500), 100);
  design.margin = 0.05;
  EXPECT_EQ(after_constant(design, {0.5, 0.5, 0.1}).reason(), stop_reason::margin);
}

TEST(stopping_rule, the_lowest_may_win_and_a_candidate_with_no_answers_is_never_ruled_out) {
  auto design = leader_among(200);
  design.lowest_wins = true;
  EXPECT_THAT(after_constant(design, {0.9, 0.1, 0.5}).ranking(), ElementsAre(1, 2, 0));
  EXPECT_THAT(after_constant(design, {std::nullopt, 0.1, 0.9}).remaining(), ElementsAre(0, 1));
}

TEST(stopping_rule, the_first_look_is_the_earliest_that_could_stop) {
  const auto design = margin_among(100'000, 0.005);
  const auto first = metrics::stopping_rule{design}.next_look();
  EXPECT_GT(first, 500);
  EXPECT_EQ(after_constant(design, {0.5}).people(), first);
}

TEST(stopping_rule, a_restored_rule_goes_on_to_the_same_bits) {
  const answer_model model{.means = {0.5, 0.55, 0.3}, .heavy_weight = 3, .missing = 0.1};
  const auto design = model.fill_in(leader_among(400));
  metrics::stopping_rule kept{design};
  seeded_rng rng{1, {}};
  std::vector<std::optional<double>> values;
  while (!kept.reason()) {
    metrics::stopping_rule restored{design};
    restored.restore(json::parse(to_text(kept.state())));
    for (auto person = kept.people(); person < kept.next_look(); ++person) {
      const auto weight = model.draw(rng, values);
      kept.add(values, weight);
      restored.add(values, weight);
    }
    kept.look();
    restored.look();
    ASSERT_EQ(to_text(restored.state()), to_text(kept.state()));
  }
  EXPECT_TRUE(kept.ruled_out_at(2));
}

}  // namespace
}  // namespace understudy::testing
