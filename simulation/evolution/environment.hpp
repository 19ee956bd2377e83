#pragma once

#include <cmath>

#include "simulation/context.hpp"
#include "simulation/evolution/candidate.hpp"

namespace understudy::evolution {

/// A prompt's attempt at one training example.
struct trial {
  /// 1 if there is nothing to learn from it.
  double fitness = 0;
  json scores;
  /// What the teacher is told: `question`, `options`, `reply`, `truth` and `feedback`.
  json shown;
  placeholder placeholder_kind = placeholder::no;
};

/// What prompts have to be good at. One is made for each generation. Training examples go by their places.
class environment {
public:
  virtual ~environment() = default;

  /// The prompt that evolution starts from.
  virtual task<std::string> first_prompt(simulation::context& ctx) const = 0;
  virtual task<assessment> assess(simulation::context& ctx, std::string prompt) const = 0;
  /// Why the prompt may not join the population, or "".
  virtual task<std::string> objection_to(simulation::context&, std::string /*prompt*/) const { co_return ""; }

  /// What every message to the teacher may say of the task.
  virtual json briefing() const = 0;
  /// For each training example, about how many tokens it takes to show a trial of it.
  virtual std::vector<std::size_t> training_sizes() const = 0;
  virtual task<std::vector<trial>> try_out(simulation::context& ctx, std::string prompt,
                                           std::vector<std::size_t> examples) const = 0;
};

/// So that the order of a sum makes no prompt fitter than its equal.
inline double rounded_fitness(double total, double count = 1) {
  return std::round(1e12 * total / count) / 1e12;
}

/// Each metric's mean over the `scores` of trials or the like. Null if there are none.
template <class Scored>
json mean_scores(const std::vector<Scored>& all) {
  json means;
  for (const auto& each : all) {
    for (const auto& [metric, score] : each.scores.items()) {
      means[metric] = (means.contains(metric) ? means.at(metric).template get<double>() : 0.0) +
                      score.template get<double>();
    }
  }
  for (auto& sum : means) {
    sum = sum.get<double>() / static_cast<double>(all.size());
  }
  return means;
}

}  // namespace understudy::evolution
