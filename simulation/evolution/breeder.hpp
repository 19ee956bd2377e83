#pragma once

#include <memory>

#include "simulation/evolution/operators.hpp"
#include "simulation/evolution/teacher.hpp"
#include "simulation/scoring.hpp"

namespace understudy::evolution {

struct breeder_settings {
  std::size_t population = 8;
  /// Each unit mutates at a temperature of its own, which wanders within this range.
  std::pair<double, double> temperatures{0.5, 1};
  /// How many solved examples a prompt carries.
  std::size_t demonstrations = 0;
  /// Its first metric tells which prompts are too alike to be listed together.
  simulation::scoring_settings likeness;
};

/// The templates that `prompt_breeder` needs.
simulation::prompt_variables breeder_templates();

/// PromptBreeder's operators (Fernando et al., 2023). Its problem description is the briefing's
/// `description`, or else the first prompt.
std::unique_ptr<variation> prompt_breeder(teacher writer, breeder_settings chosen);

}  // namespace understudy::evolution
