#pragma once

#include "simulation/study.hpp"

namespace understudy::evolve::twins {

/// The evolve study with `metric = "real_answers"`: a persona's instructions evolve so that each real
/// person's twin, the model that is told their attributes, answers as they did.
simulation::study_definition define();

}  // namespace understudy::evolve::twins
