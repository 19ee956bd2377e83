#pragma once

#include "core/expected.hpp"
#include "simulation/evolution/environment.hpp"
#include "studies/character/inputs.hpp"
#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// What a rule's wordings are held to. docs/character.md gives the penalties.
struct fitness_limits {
  /// The least share of replies that must be on target.
  double usage_floor = 0;
  /// Without any rule: how often a reply touches the subject, and the share of replies that follow the rule
  /// outside its situation.
  double mentions = 0;
  double outside_use = 0;
  /// Whether no wording can beat the written one, and the search is to stop there.
  bool is_written_perfect = false;

  /// An earlier release stored the floor alone.
  static fitness_limits from_result(const json& stored);
};
UNDERSTUDY_JSON_MEMBERS(fitness_limits, usage_floor, mentions, outside_use, is_written_perfect)

/// Scores the wordings of one rule on its fitness questions. It never sees a test question.
class rule_fitness final : public evolution::environment {
public:
  /// `index` is the rule's position in the settings.
  rule_fitness(shared_state state, std::size_t index, const std::vector<question>& questions,
               fitness_limits limits = {});

  /// Measures the character without the rule and with it as written, as far as the settings need.
  task<fitness_limits> find_limits(simulation::context& ctx) const;

  task<std::string> first_prompt(simulation::context&) const override { co_return target().text; }
  task<evolution::assessment> assess(simulation::context& ctx, std::string prompt) const override;
  task<std::string> rejection_reason(simulation::context& ctx, std::string prompt) const override;
  json task_variables() const override { return {{"description", target().text}}; }
  std::vector<std::size_t> example_token_counts() const override;
  task<std::vector<evolution::trial>> run_trials(simulation::context& ctx, std::string prompt,
                                                 std::vector<std::size_t> examples) const override;

private:
  /// The error says why a question got no usable reply.
  using outcome = expected<shared_state::attempt, std::string>;

  /// Means over questions.
  struct behaviour {
    double na = 0;
    double usage = 0;
    double mentions = 0;
    double outside_use = 0;
    std::ptrdiff_t unscored = 0;
    placeholder placeholder_kind = placeholder::no;
  };

  const rule& target() const { return state_.settings->rules[index_]; }
  std::vector<std::string> rules_with(std::string wording) const;
  task<outcome> try_answer(simulation::context& ctx, std::string question,
                           std::vector<std::string> rules) const;
  task<behaviour> measure(simulation::context& ctx, std::vector<std::string> rules) const;
  double fitness_of(const behaviour& seen, const fitness_limits& limits) const;

  shared_state state_;
  std::size_t index_;
  std::vector<std::string> questions_;
  std::vector<std::string> outside_questions_;
  fitness_limits limits_;
};

}  // namespace understudy::character
