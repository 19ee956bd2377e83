#pragma once

#include "simulation/evolution/environment.hpp"
#include "simulation/survey/interview.hpp"
#include "studies/evolve/twins/nearness.hpp"
#include "studies/evolve/twins/split.hpp"

namespace understudy::evolve::twins {

/// A twin's reply to one question, in words beside the real answer.
struct twin_reply {
  const survey::question* source = nullptr;
  std::string question_text;
  std::string real;
  /// The answer, or each answer's probability. Empty if it is missing.
  std::string simulated;
  /// Why it is missing.
  std::string failure;
  placeholder placeholder_kind = placeholder::no;
};

/// What the twins of some real people answered under one set of instructions. Each list is by person.
struct twin_results {
  std::vector<std::string> users;
  std::vector<compared_person> compared;
  /// In the order of the person's compared answers.
  std::vector<std::vector<twin_reply>> replies;
  std::vector<json> scores;
};

/// Scores a persona's instructions by the nearness of the validation people's twins to their real answers.
/// Each training person is a training example.
class twin_fitness final : public evolution::environment {
public:
  twin_fitness(simulation::context& ctx, const survey::survey_state& state, const study_settings& settings);

  task<std::string> first_prompt(simulation::context& ctx) const override;
  task<evolution::assessment> assess(simulation::context& ctx, std::string instructions) const override;
  json task_variables() const override;
  std::vector<std::size_t> example_token_counts() const override;
  task<std::vector<evolution::trial>> run_trials(simulation::context& ctx, std::string instructions,
                                                 std::vector<std::size_t> indices) const override;

  /// Puts to each twin the questions that the person really answered, each in a conversation of its own.
  /// Throws `unit_failure` if every answer is missing.
  task<twin_results> ask_twins(simulation::context& ctx, std::string instructions,
                               std::vector<real_person> people) const;

private:
  struct twin_answers {
    compared_person compared;
    std::vector<twin_reply> replies;
  };

  task<twin_answers> ask_twin(simulation::context& ctx, std::string instructions, real_person person) const;
  /// How the teacher reads each point or option.
  std::vector<std::string> answer_labels(const survey::question& question) const;
  /// Sets the simulated answer of both from the row, if it has one.
  void read_row(const survey::response& row, compared_answer& answer, twin_reply& reply) const;

  const survey::survey_state& state_;
  const study_settings& settings_;
  std::vector<survey::stimulus> concepts_;
  /// The panel's, without `when` and `missing`: the real person was asked each, and gave an answer.
  std::vector<survey::question> questions_;
  std::vector<real_person> training_;
};

/// How many of the replies are missing.
std::size_t count_missing(const std::vector<twin_reply>& replies);

}  // namespace understudy::evolve::twins
