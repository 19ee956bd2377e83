#pragma once

#include "simulation/prompts.hpp"

namespace understudy::evolve {

/// The names that each of the study's templates is given.
simulation::prompt_variables template_variables();

}  // namespace understudy::evolve
