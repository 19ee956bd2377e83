#pragma once

#include "studies/recommend/recommender.hpp"

namespace understudy::recommend {

inline constexpr std::array<std::size_t, 4> ndcg_cutoffs{1, 5, 10, 20};

/// Shuffles the target's candidates, has the method rank them, and emits the scored row. The shuffle is the
/// same for every method. Only this knows what is held out.
task<> run_trial(simulation::context& ctx, shop around, std::string user, method used, int repeat);

}  // namespace understudy::recommend
