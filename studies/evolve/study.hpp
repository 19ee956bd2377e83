#pragma once

#include "simulation/study.hpp"

/// Evolves a prompt on a user's examples, after Shibuki et al., and tests it on examples that it never saw.
namespace understudy::evolve {

simulation::study_definition define();

}  // namespace understudy::evolve
