#pragma once

#include "simulation/prompt_builder.hpp"
#include "studies/character/settings.hpp"

namespace understudy::character {

/// The settings and the prompt builder that all of a run's units share. It is cheap to copy, and owns them.
struct shared_state {
  std::shared_ptr<const study_settings> settings;
  std::shared_ptr<const simulation::study_setup> setup;
  std::shared_ptr<const simulation::prompt_builder> builder;
  /// If set, it plays the character in place of the experiment's model.
  std::optional<runtime_model> tuned;

  /// A reply, and the result of checking it against a rule.
  struct attempt {
    chat_reply reply;
    rule_check check;
  };

  /// The request for the character's next reply. `wordings` has one for each rule, or is empty.
  task<chat_request> request(simulation::context& ctx, std::vector<message> conversation,
                             std::vector<std::string> wordings) const;

  /// Has the character answer one question with `rules` in its prompt, and checks the reply against `tested`.
  task<attempt> answer(simulation::context& ctx, const rule& tested, std::string question,
                       std::vector<std::string> rules, double temperature, draw label) const;

  /// Renders a template that may also use the character's `name` and `description`.
  std::string render(const std::string& name, json values) const;
};

}  // namespace understudy::character
