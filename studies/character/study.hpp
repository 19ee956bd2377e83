#pragma once

#include "simulation/study.hpp"

namespace understudy::character {

/// A character built from its lines, whose rules are evolved until it keeps them.
simulation::study_definition define();

}  // namespace understudy::character
