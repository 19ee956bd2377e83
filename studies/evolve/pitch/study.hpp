#pragma once

#include "simulation/study.hpp"

namespace understudy::evolve::pitch {

/// The evolve study with `metric = "panel"`: a pitch evolves by that study's algorithms, against the answers
/// of the panel study's interviews.
simulation::study_definition define();

}  // namespace understudy::evolve::pitch
