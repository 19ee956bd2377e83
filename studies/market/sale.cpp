#include "studies/market/sale.hpp"

namespace understudy::market {

std::optional<sale> decide_by_chance(const world& market, person who, std::size_t round, double chance,
                                     seeded_rng& random) {
  sale made{who, {static_cast<std::uint16_t>(round)}};
  if (const auto seeded = market.seeded_concept(who)) {
    made.bought.concept_index = static_cast<std::uint8_t>(*seeded);
    return made;
  }
  if (random.uniform() >= chance) {
    return std::nullopt;
  }
  const auto known = market.knowledge_of(who, round, 0);
  const auto& chosen = random.one_of(known.concepts);
  made.bought.concept_index = static_cast<std::uint8_t>(chosen.index);
  made.source = chosen.source();
  made.heard_from = chosen.buyers.empty() ? 0 : chosen.buyers.front();
  return made;
}

}  // namespace understudy::market
