#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace understudy::simulation {

/// Sorted by lot, which is a `seeded_number` of the item's own name. So the first few are a fair sample, and
/// adding items never changes the order of the others. Those with equal lots stay in their order.
template <class Item, class LotOf>
std::vector<Item> sort_by_hash(std::vector<Item> items, LotOf lot_of) {
  std::vector<std::pair<std::uint64_t, std::size_t>> lots(items.size());
  for (std::size_t place = 0; place < items.size(); ++place) {
    lots[place] = {lot_of(items[place]), place};
  }
  std::ranges::sort(lots);
  std::vector<Item> drawn(items.size());
  std::ranges::transform(lots, drawn.begin(), [&](const auto& lot) { return std::move(items[lot.second]); });
  return drawn;
}

}  // namespace understudy::simulation
