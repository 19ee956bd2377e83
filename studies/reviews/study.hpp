#pragma once

#include "simulation/study.hpp"

namespace understudy::reviews {

/// Simulated consumers write their next review, after Kusano, "Few-shot and training-free review
/// generation via conversational prompting" (arXiv:2509.20805).
simulation::study_definition define();

}  // namespace understudy::reviews
