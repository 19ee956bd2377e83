#pragma once

#include "simulation/study.hpp"

namespace understudy::persona {

/// A speaker's voice and personality, learnt from dialogues with their thoughts written in.
simulation::study_definition define();

}  // namespace understudy::persona
