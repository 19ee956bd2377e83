#pragma once

#include "core/expected.hpp"
#include "simulation/evolution/environment.hpp"
#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// Scores the wordings of one rule on its fitness questions. It never sees a test question.
class rule_fitness final : public evolution::environment {
public:
  /// `index` is the rule's position in the settings. A wording whose usage is below `usage_floor` loses
  /// fitness in proportion.
  rule_fitness(shared_state state, std::size_t index, std::vector<std::string> questions,
               double usage_floor = 0);

  /// The floor that the settings give: a share of the usage without the rule or as it was written, whichever
  /// is higher. It is 0 for a rule that only forbids.
  task<double> find_usage_floor(simulation::context& ctx) const;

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

  const rule& target() const { return state_.settings->rules[index_]; }
  std::vector<std::string> rules_with(std::string wording) const;
  task<outcome> try_answer(simulation::context& ctx, std::string question,
                           std::vector<std::string> rules) const;
  task<evolution::assessment> measure(simulation::context& ctx, std::vector<std::string> rules) const;

  shared_state state_;
  std::size_t index_;
  std::vector<std::string> questions_;
  double usage_floor_;
};

}  // namespace understudy::character
