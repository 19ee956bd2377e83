#pragma once

#include "simulation/study.hpp"

namespace understudy::character {

/// Builds a character from its dialogues and documents, and evolves the wording of its rules until it keeps
/// them.
simulation::study_definition define();

}  // namespace understudy::character
