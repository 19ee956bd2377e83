#pragma once

#include "simulation/evolution/environment.hpp"
#include "simulation/survey/interview.hpp"

namespace understudy::evolve::pitch {

/// The product, the facts that a pitch may claim, and the question that scores it.
struct pitch_goal {
  /// The first pitch, and the details that stand beside every one.
  survey::stimulus product;
  std::vector<std::string> facts;
  std::string description;
  /// Its score is a number within a range, or whether its first option was chosen.
  survey::question question;
  /// How many respondents, from the start of the list, score pitches during the search.
  std::size_t validation_size = 0;

  /// The consumer's answer as a number, which is the score "panel". Fails the unit if the row has none.
  double score_in(const survey::response& row) const;
  /// Rescales a score to run from 0 to 1.
  double fitness_of(double score) const {
    return (score - question.min.value_or(0)) / (question.max.value_or(1) - question.min.value_or(0));
  }
};

/// The survey weight of the respondent at `index`.
double weight_of(simulation::context& ctx, const survey::survey_state& state, std::size_t index);

/// Starts an interview that shows the pitch to the respondent at `index`.
task<survey::interview> show_pitch(simulation::context& ctx, const survey::survey_state& state,
                                   const pitch_goal& goal, std::size_t index, std::string pitch);

/// Scores a pitch by the weighted mean answer of the validation consumers. Each is also a training example.
class pitch_fitness final : public evolution::environment {
public:
  pitch_fitness(const survey::survey_state& state, const pitch_goal& goal) : state_{state}, goal_{goal} {}

  task<std::string> first_prompt(simulation::context& ctx) const override;
  task<evolution::assessment> assess(simulation::context& ctx, std::string pitch) const override;
  task<std::string> rejection_reason(simulation::context& ctx, std::string pitch) const override;
  json task_variables() const override;
  std::vector<std::size_t> example_token_counts() const override;
  task<std::vector<evolution::trial>> run_trials(simulation::context& ctx, std::string pitch,
                                                 std::vector<std::size_t> indices) const override;

private:
  task<evolution::trial> ask_consumer(simulation::context& ctx, std::size_t index, std::string pitch,
                                      bool asks_why) const;

  const survey::survey_state& state_;
  const pitch_goal& goal_;
};

}  // namespace understudy::evolve::pitch
