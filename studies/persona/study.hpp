#pragma once

#include "simulation/study.hpp"

namespace understudy::persona {

/// Imitates a speaker's style and personality, from dialogues that are annotated with the speaker's thoughts.
simulation::study_definition define();

}  // namespace understudy::persona
