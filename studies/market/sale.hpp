#pragma once

#include "studies/market/world.hpp"

namespace understudy::market {

struct sale {
  person buyer = 0;
  purchase bought;
  channel source = channel::first_buyer;
  /// Only if the source is a tie.
  person heard_from = 0;
};

/// A decision with no model. A first buyer buys their concept. Anybody else buys with that `chance`, and
/// picks at random among the concepts that they know.
std::optional<sale> decide_by_chance(const world& market, person who, std::size_t round, double chance,
                                     seeded_rng& random);

}  // namespace understudy::market
