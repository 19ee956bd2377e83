#pragma once

#include "simulation/evolution/environment.hpp"
#include "simulation/survey/interview.hpp"

namespace understudy::evolve::pitch {

/// What a pitch is tried on, and held to.
struct pitch_brief {
  /// The first pitch, and the details that stand beside every one.
  survey::stimulus product;
  std::vector<std::string> facts;
  std::string description;
  /// Its answers are numbers within a range, or choose its first option or not.
  survey::question asked;
  /// The roster's first so many do the choosing.
  std::size_t selectors = 0;

  /// The consumer's answer as a number, which is the score "panel". Fails the unit if the row has none.
  double score_in(const survey::response& row) const;
  /// A score from 0 to 1.
  double fitness_of(double score) const {
    return (score - asked.min.value_or(0)) / (asked.max.value_or(1) - asked.min.value_or(0));
  }
};

/// Of the roster's person at `place`.
double weight_of(simulation::context& ctx, const survey::moderator& host, std::size_t place);

/// The interview in which the roster's person at `place` meets that pitch.
task<survey::interview> show_pitch(simulation::context& ctx, const survey::moderator& host,
                                   const pitch_brief& brief, std::size_t place, std::string pitch);

/// The consumers that pitches have to please. Each is a training example too.
class pitch_fitness final : public evolution::environment {
public:
  pitch_fitness(const survey::moderator& host, const pitch_brief& brief) : host_{host}, brief_{brief} {}

  task<std::string> first_prompt(simulation::context& ctx) const override;
  task<evolution::assessment> assess(simulation::context& ctx, std::string pitch) const override;
  task<std::string> objection_to(simulation::context& ctx, std::string pitch) const override;
  json briefing() const override;
  std::vector<std::size_t> training_sizes() const override;
  task<std::vector<evolution::trial>> try_out(simulation::context& ctx, std::string pitch,
                                              std::vector<std::size_t> places) const override;

private:
  task<evolution::trial> consult(simulation::context& ctx, std::size_t place, std::string pitch,
                                 bool asks_why) const;

  const survey::moderator& host_;
  const pitch_brief& brief_;
};

}  // namespace understudy::evolve::pitch
