#include "metrics/ranking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace understudy::metrics {
namespace {

/// An item's position in each of two lists. An item that a list lacks ranks after all of that list's items.
using list_positions = std::array<std::size_t, 2>;
constexpr auto unlisted = std::numeric_limits<std::size_t>::max();

std::vector<list_positions> positions_in(const std::array<std::span<const int>, 2>& lists) {
  auto by_item = std::map<int, list_positions>{};
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (std::size_t position = 0; position < lists[list].size(); ++position) {
      auto& first =
          by_item.try_emplace(lists[list][position], list_positions{unlisted, unlisted}).first->second[list];
      first = std::min(first, position);
    }
  }
  auto positions = std::vector<list_positions>{};
  for (const auto& [item, both] : by_item) {
    positions.push_back(both);
  }
  return positions;
}

}  // namespace

double ndcg(std::size_t rank, std::size_t cutoff) {
  return rank >= 1 && rank <= cutoff ? 1 / std::log2(static_cast<double>(rank) + 1) : 0;
}

double kendall_distance(std::span<const int> a, std::span<const int> b, double p) {
  if (a.empty() || b.empty()) {
    return a.empty() && b.empty() ? 0 : 1;
  }
  const auto positions = positions_in({a, b});
  auto discordant = 0.0;
  auto unknown = 0.0;
  auto in_a = 0.0;
  auto in_b = 0.0;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto& x = positions[i];
    in_a += x[0] == unlisted ? 0 : 1;
    in_b += x[1] == unlisted ? 0 : 1;
    for (const auto& y : std::span{positions}.first(i)) {
      if (x[0] == y[0] || x[1] == y[1]) {
        ++unknown;
      } else if ((x[0] < y[0]) != (x[1] < y[1])) {
        ++discordant;
      }
    }
  }
  return (discordant + p * unknown) / (in_a * in_b + p * (in_a * (in_a - 1) + in_b * (in_b - 1)) / 2);
}

double lcs_similarity(std::span<const int> a, std::span<const int> b) {
  if (a.empty() && b.empty()) {
    return 1;
  }
  // For each prefix of `b`, the length of its longest common subsequence with the items of `a` so far.
  std::vector<int> lengths(b.size() + 1);
  for (const auto item : a) {
    for (int diagonal = 0, position = 0; position < std::ssize(b); ++position) {
      const auto longest =
          item == b[position] ? diagonal + 1 : std::max(lengths[position], lengths[position + 1]);
      diagonal = std::exchange(lengths[position + 1], longest);
    }
  }
  return lengths.back() / static_cast<double>(std::max(a.size(), b.size()));
}

double set_f1(std::span<const int> a, std::span<const int> b) {
  if (a.empty() && b.empty()) {
    return 1;
  }
  const auto left = std::set(a.begin(), a.end());
  const auto right = std::set(b.begin(), b.end());
  const auto shared = std::ranges::count_if(left, [&](int item) { return right.contains(item); });
  return 2 * static_cast<double>(shared) / static_cast<double>(left.size() + right.size());
}

}  // namespace understudy::metrics
