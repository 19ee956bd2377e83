#pragma once

#include "actors/evaluation.hpp"
#include "config/cluster.hpp"

namespace understudy::actors {

/// Loads the evaluator that has this `recipe`. It may take long, and throw. Any thread may call it.
using evaluator_loader = std::function<shared_evaluator(const json& recipe)>;

/// Scores texts for the coordinator, and joins it again whenever it is lost. It holds no state,
/// so the process may be ended at any time. It ends only by throwing, when it is refused. `evaluators` of 0
/// is one for each core.
[[noreturn]] void run_worker(const config::cluster& cluster, unsigned evaluators,
                             const evaluator_loader& load);

}  // namespace understudy::actors
