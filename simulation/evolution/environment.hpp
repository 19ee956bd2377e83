#pragma once

#include <cmath>

#include "core/seeded_rng.hpp"
#include "simulation/context.hpp"
#include "simulation/evolution/candidate.hpp"
#include "simulation/evolution/early_drop.hpp"

namespace understudy::evolution {

/// The result of trying a prompt on one training example.
struct trial {
  /// From 0 to 1. At 1 the teacher has nothing to improve.
  double fitness = 0;
  json scores;
  /// Template variables that show the trial to the teacher, such as `question`, `reply` and `feedback`.
  json shown;
  /// Whether a dry run made up the reply that was scored.
  placeholder placeholder_kind = placeholder::no;
};

/// What `environment::assess_against` found.
struct staged_assessment {
  /// If it was stopped, this has only `remarks`.
  assessment measured;
  bool is_stopped = false;
};

/// The problem that prompts are optimised for. It scores prompts, and supplies training examples by index. A
/// study implements it, and a new instance is made for each generation.
class environment {
public:
  virtual ~environment() = default;

  /// The prompt that evolution starts from.
  virtual task<std::string> first_prompt(simulation::context& ctx) const = 0;
  virtual task<assessment> assess(simulation::context& ctx, std::string prompt) const = 0;
  /// As `assess`, but it may stop once the test finds the prompt hopeless. `shuffle` orders the examples.
  virtual task<staged_assessment> assess_against(simulation::context& ctx, std::string prompt,
                                                 early_drop_test /*test*/, seeded_rng /*shuffle*/) const {
    co_return staged_assessment{co_await assess(ctx, std::move(prompt))};
  }
  /// The teacher's text, with whatever every prompt must have and it lacks.
  virtual std::string completed(std::string prompt) const { return prompt; }
  /// Why the prompt may not join the population, or "".
  virtual task<std::string> rejection_reason(simulation::context&, std::string /*prompt*/) const {
    co_return "";
  }

  /// Template variables that describe the task to the teacher.
  virtual json task_variables() const = 0;
  /// For each training example, the approximate number of tokens that its trial takes in the teacher's
  /// prompt.
  virtual std::vector<std::size_t> example_token_counts() const = 0;
  virtual task<std::vector<trial>> run_trials(simulation::context& ctx, std::string prompt,
                                              std::vector<std::size_t> examples) const = 0;
};

/// A mean, rounded so that floating-point error cannot make one of two equal prompts fitter.
inline double rounded_fitness(double total, double count = 1) {
  return std::round(1e12 * total / count) / 1e12;
}

/// Each metric's mean over any items that have a member `scores`. Null if there are none.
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
