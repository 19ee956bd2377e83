#pragma once

#include "simulation/study.hpp"

/// Ranks items for a user from their history and from similar users', after Usumi et al.
namespace understudy::recommend {

simulation::study_definition define();

}  // namespace understudy::recommend
