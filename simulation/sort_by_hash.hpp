#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace understudy::simulation {

/// Shuffles reproducibly. `hash_of` gives a `seeded_number` of the item's name, so any prefix is a fair
/// sample, and adding items never changes the order of the others. The sort is stable.
template <class Item, class HashOf>
std::vector<Item> sort_by_hash(std::vector<Item> items, HashOf hash_of) {
  std::vector<std::pair<std::uint64_t, std::size_t>> hashes(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    hashes[index] = {hash_of(items[index]), index};
  }
  std::ranges::sort(hashes);
  std::vector<Item> sorted(items.size());
  std::ranges::transform(hashes, sorted.begin(),
                         [&](const auto& entry) { return std::move(items[entry.second]); });
  return sorted;
}

}  // namespace understudy::simulation
