#pragma once

#include "core/expected.hpp"
#include "simulation/evolution/environment.hpp"
#include "studies/character/stage.hpp"

namespace understudy::character {

/// The fitness questions as what one rule's wordings have to be good at. It never sees a test question.
class rule_fitness final : public evolution::environment {
public:
  /// `place` is the rule's. A wording whose usage is below `usage_floor` loses fitness in proportion.
  rule_fitness(stage on, std::size_t place, std::vector<std::string> questions, double usage_floor = 0);

  /// The floor that the settings give: a share of the usage without the rule or as it was written, whichever
  /// is higher. It is 0 for a rule that only forbids.
  task<double> find_usage_floor(simulation::context& ctx) const;

  task<std::string> first_prompt(simulation::context&) const override { co_return own().text; }
  task<evolution::assessment> assess(simulation::context& ctx, std::string prompt) const override;
  task<std::string> objection_to(simulation::context& ctx, std::string prompt) const override;
  json briefing() const override { return {{"description", own().text}}; }
  std::vector<std::size_t> training_sizes() const override;
  task<std::vector<evolution::trial>> try_out(simulation::context& ctx, std::string prompt,
                                              std::vector<std::size_t> examples) const override;

private:
  /// A question that got no usable reply has the reason.
  using outcome = expected<stage::attempt, std::string>;

  const rule& own() const { return on_.chosen->rules[place_]; }
  std::vector<std::string> rules_with(std::string wording) const;
  task<outcome> put(simulation::context& ctx, std::string question, std::vector<std::string> rules) const;
  task<evolution::assessment> measure(simulation::context& ctx, std::vector<std::string> rules) const;

  stage on_;
  std::size_t place_;
  std::vector<std::string> questions_;
  double usage_floor_;
};

}  // namespace understudy::character
