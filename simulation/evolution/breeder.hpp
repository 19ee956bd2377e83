#pragma once

#include <memory>

#include "simulation/evolution/operators.hpp"
#include "simulation/evolution/teacher.hpp"
#include "simulation/scoring.hpp"

namespace understudy::evolution {

struct breeder_settings {
  std::size_t population = 8;
  /// How many solved examples a prompt carries.
  std::size_t demonstrations = 0;
  /// Its first metric detects prompts that are too similar to be shown to the teacher together.
  simulation::scoring_settings similarity;
};

/// The templates that `prompt_breeder` needs.
simulation::prompt_variables breeder_templates();

/// PromptBreeder's operators (Fernando et al., 2023). The problem description is the environment's
/// `description` variable, or else the first prompt.
std::unique_ptr<variation> prompt_breeder(teacher writer, breeder_settings settings);

}  // namespace understudy::evolution
