#pragma once

#include "simulation/study.hpp"

namespace understudy::panel {

/// Simulated consumers answer the user's own questions about the user's own concepts.
simulation::study_definition define();

}  // namespace understudy::panel
