#pragma once

#include "simulation/prompt_builder.hpp"
#include "studies/character/settings.hpp"

namespace understudy::character {

/// What all of a run's units work with. It is cheap to copy, and owns all that it refers to.
struct stage {
  std::shared_ptr<const study_settings> chosen;
  std::shared_ptr<const simulation::study_setup> given;
  std::shared_ptr<const simulation::prompt_builder> plays;

  /// A reply, and how it stands to a rule.
  struct attempt {
    chat_reply reply;
    conduct shown;
  };

  /// The character answers one question under these rules.
  task<attempt> answer(simulation::context& ctx, const rule& tested, std::string question,
                       std::vector<std::string> rules, double temperature, draw label) const;

  /// Renders a template that may also use the character's `name` and `description`.
  std::string render(const std::string& name, json values) const;
};

}  // namespace understudy::character
