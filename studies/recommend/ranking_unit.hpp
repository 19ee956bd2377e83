#pragma once

#include "studies/recommend/recommender.hpp"

namespace understudy::recommend {

/// The body of a unit that shuffles one target's candidates, has the method rank them, and emits the scored
/// row. The shuffle is the same for every method.
task<> run_ranking(simulation::context& ctx, shared_state state, std::string user, method ranker, int repeat);

}  // namespace understudy::recommend
