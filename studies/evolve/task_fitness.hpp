#pragma once

#include "simulation/evolution/environment.hpp"
#include "simulation/evolution/reflection.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/grader.hpp"

namespace understudy::evolve {

/// How much of the training set the teacher is shown at once.
evolution::minibatch_limits limits_for(const study_settings& settings);

/// Scores prompts on the user's training and validation examples. It never loads a test row.
class task_fitness final : public evolution::environment {
public:
  /// With a `role`, that model both writes the first prompt and answers.
  task_fitness(simulation::context& ctx, const study_settings& settings, const simulation::study_setup& setup,
               std::string role = "");

  task<std::string> first_prompt(simulation::context& ctx) const override;
  task<evolution::assessment> assess(simulation::context& ctx, std::string prompt) const override;
  task<evolution::staged_assessment> assess_against(simulation::context& ctx, std::string prompt,
                                                    evolution::early_drop_test test,
                                                    seeded_rng shuffle) const override;
  std::string completed(std::string prompt) const override {
    return with_variables(std::move(prompt), grader_.variables());
  }
  json task_variables() const override { return grader_.task_variables(); }
  std::vector<std::size_t> example_token_counts() const override;
  task<std::vector<evolution::trial>> run_trials(simulation::context& ctx, std::string prompt,
                                                 std::vector<std::size_t> examples) const override;

private:
  /// `attempts` has one for each validation example, in order.
  task<evolution::assessment> assessment_of(simulation::context& ctx, std::string prompt,
                                            std::vector<attempt> attempts) const;
  /// The indices of the validation examples, in an order that is random but keeps those of a call together.
  std::vector<std::size_t> validation_order(seeded_rng rng) const;

  const study_settings& settings_;
  const simulation::study_setup& setup_;
  std::string role_;
  grader grader_;
  std::vector<example> training_;
  std::vector<example> validation_;
};

}  // namespace understudy::evolve
