#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/seeded_rng.hpp"
#include "metrics/stopping_rule.hpp"

// Runs the stopping rule on drawn people whose true means are known. bench/validity uses it too.
namespace understudy::testing {

/// How people answer. Each value is from 0 to 1.
struct answer_model {
  /// The true mean of each candidate.
  std::vector<double> means;
  /// A value is the share of this many trials that succeed: 1 gives yes or no, and 4 a scale of five points.
  int trials = 4;
  /// The chance that a trial uses the person's own draw, which all their candidates share.
  double likeness = 0.5;
  /// If above 1, a tenth of the people weigh this many times as much as the others. They answer higher about
  /// the first candidate, and the others lower, so that only the weighted mean is right.
  double heavy_weight = 1;
  /// The chance that a person is screened out, and that a value of the first candidate is missing.
  double screened_out = 0;
  double missing = 0;
  /// Whether each person is asked about only one candidate.
  bool is_monadic = false;

  static constexpr double heavy_share = 0.1;

  double weight_of(bool is_heavy) const {
    return (is_heavy ? heavy_weight : 1) / (1 + heavy_share * (heavy_weight - 1));
  }

  /// Draws one person's values, and returns their weight.
  double draw(seeded_rng& rng, std::vector<std::optional<double>>& values) const {
    values.assign(means.size(), std::nullopt);
    const bool is_heavy = heavy_weight > 1 && rng.uniform() < heavy_share;
    const auto own = rng.branch(rng.below(SIZE_MAX));
    const auto cell = rng.below(means.size());
    const bool qualifies = rng.uniform() >= screened_out;
    for (std::size_t candidate = 0; qualifies && candidate < means.size(); ++candidate) {
      if ((is_monadic && candidate != cell) || (candidate == 0 && rng.uniform() < missing)) {
        continue;
      }
      auto chance = means[candidate];
      if (candidate == 0 && heavy_weight > 1) {
        const auto heavy_part = heavy_share * weight_of(true);
        chance += 0.3 * (is_heavy ? 1 - heavy_part : -heavy_part);
      }
      auto shared = own;
      double successes = 0;
      for (int trial = 0; trial < trials; ++trial) {
        const auto common = shared.uniform();
        successes += (rng.uniform() < likeness ? common : rng.uniform()) < chance ? 1 : 0;
      }
      values[candidate] = successes / trials;
    }
    return weight_of(is_heavy);
  }

  /// `design` with this model's candidates and weights.
  metrics::stopping_design fill_in(metrics::stopping_design design) const {
    design.candidates = means.size();
    design.weight_max = weight_of(true);
    design.mean_squared_weight =
        heavy_share * std::pow(weight_of(true), 2) + (1 - heavy_share) * std::pow(weight_of(false), 2);
    return design;
  }
};

/// Counts over several runs.
struct stopping_trials {
  int runs = 0;
  /// Runs that named a leader, and that ruled out a candidate which none truly beats.
  int leaders = 0;
  int wrongly_ruled_out = 0;
  /// Runs that ended at the margin, and in which some final interval missed its mean or its difference.
  int margins = 0;
  int missed_means = 0;
  int missed_differences = 0;
  /// Runs in which, at some look, a test for one fixed sample size would have ruled out such a candidate.
  int wrong_by_plain_test = 0;
  std::size_t people = 0;
  /// People times the candidates that they could be asked about, and the same with no stopping.
  std::size_t asked = 0;
  std::size_t planned = 0;

  /// Higher means must be the better.
  void run(const answer_model& model, const metrics::stopping_design& design, std::uint64_t seed) {
    metrics::stopping_rule rule{model.fill_in(design)};
    seeded_rng rng{seed, {"stopping"}};
    const auto count = model.means.size();
    std::vector<std::optional<double>> values;
    bool misleads_plain_test = false;
    while (!rule.reason()) {
      for (auto person = rule.people(); person < rule.next_look(); ++person) {
        const auto weight = model.draw(rng, values);
        for (std::size_t candidate = 0; candidate < count; ++candidate) {
          values[candidate] = rule.ruled_out_at(candidate) ? std::nullopt : values[candidate];
        }
        rule.add(values, weight);
      }
      rule.look();
      misleads_plain_test = misleads_plain_test || plain_test_errs(model, rule, design.significance);
    }
    ++runs;
    leaders += rule.reason() == metrics::stop_reason::leader ? 1 : 0;
    margins += rule.reason() == metrics::stop_reason::margin ? 1 : 0;
    wrong_by_plain_test += misleads_plain_test ? 1 : 0;
    people += rule.people();
    planned += count * design.people;
    for (std::size_t candidate = 0; candidate < count; ++candidate) {
      asked += rule.ruled_out_at(candidate).value_or(rule.people());
    }
    count_errors(model.means, rule, design.significance);
  }

private:
  static bool plain_test_errs(const answer_model& model, const metrics::stopping_rule& rule,
                              double significance) {
    const auto count = model.means.size();
    const auto pairs = static_cast<double>(count * (count - 1)) / 2;
    for (std::size_t second = 0; second < count; ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const auto& [one, other, overlap] = rule.samples(first, second);
        if (model.means[one.mean() < other.mean() ? first : second] == std::ranges::max(model.means) &&
            compare_means(one, other, overlap, false).p_value < significance / pairs) {
          return true;
        }
      }
    }
    return false;
  }

  void count_errors(const std::vector<double>& means, const metrics::stopping_rule& rule,
                    double significance) {
    const auto misses = [](std::pair<double, double> ends, double truth) {
      return truth < ends.first || truth > ends.second;
    };
    bool is_wrong = false;
    bool misses_mean = false;
    bool misses_difference = false;
    for (std::size_t second = 0; second < means.size(); ++second) {
      is_wrong |= rule.ruled_out_at(second) && means[second] == std::ranges::max(means);
      misses_mean |= misses(rule.interval(second, significance), means[second]);
      for (std::size_t first = 0; first < second; ++first) {
        misses_difference |=
            misses(rule.difference_interval(first, second, significance), means[first] - means[second]);
      }
    }
    wrongly_ruled_out += is_wrong ? 1 : 0;
    missed_means += misses_mean ? 1 : 0;
    missed_differences += misses_difference ? 1 : 0;
  }
};

}  // namespace understudy::testing
