#pragma once

#include "studies/market/market_state.hpp"

namespace understudy::market {

/// A world that a dry run has replayed as far as its answers go.
struct replayed_world {
  std::shared_ptr<const scenario> rules;
  std::size_t number = 0;
  /// Later rounds have no answered step.
  std::size_t rounds_begun = 0;
};

/// Has a dry run count the calls that the worlds are likely to need, at the low or the high end. It plays
/// them on many times without a model, with chances of buying that agree with the decisions made so far, and
/// counts the play at that end of the middle 95%.
task<> count_likely_calls(simulation::context& ctx, std::shared_ptr<const market_state> state,
                          std::vector<replayed_world> worlds, placeholder side);

}  // namespace understudy::market
