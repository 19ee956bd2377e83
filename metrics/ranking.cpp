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

/// An item's place in each of two lists. One that is not listed comes after all that are.
using list_places = std::array<std::size_t, 2>;
constexpr auto unlisted = std::numeric_limits<std::size_t>::max();

std::vector<list_places> places_in(const std::array<std::span<const int>, 2>& lists) {
  auto by_item = std::map<int, list_places>{};
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (std::size_t place = 0; place < lists[list].size(); ++place) {
      auto& first =
          by_item.try_emplace(lists[list][place], list_places{unlisted, unlisted}).first->second[list];
      first = std::min(first, place);
    }
  }
  auto places = std::vector<list_places>{};
  for (const auto& [item, both] : by_item) {
    places.push_back(both);
  }
  return places;
}

}  // namespace

double ndcg(std::size_t rank, std::size_t cutoff) {
  return rank >= 1 && rank <= cutoff ? 1 / std::log2(static_cast<double>(rank) + 1) : 0;
}

double kendall_distance(std::span<const int> a, std::span<const int> b, double p) {
  if (a.empty() || b.empty()) {
    return a.empty() && b.empty() ? 0 : 1;
  }
  const auto places = places_in({a, b});
  auto opposed = 0.0;
  auto unknown = 0.0;
  auto in_a = 0.0;
  auto in_b = 0.0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& x = places[i];
    in_a += x[0] == unlisted ? 0 : 1;
    in_b += x[1] == unlisted ? 0 : 1;
    for (const auto& y : std::span{places}.first(i)) {
      if (x[0] == y[0] || x[1] == y[1]) {
        ++unknown;
      } else if ((x[0] < y[0]) != (x[1] < y[1])) {
        ++opposed;
      }
    }
  }
  return (opposed + p * unknown) / (in_a * in_b + p * (in_a * (in_a - 1) + in_b * (in_b - 1)) / 2);
}

double lcs_similarity(std::span<const int> a, std::span<const int> b) {
  if (a.empty() && b.empty()) {
    return 1;
  }
  // For each start of `b`, its longest subsequence in common with the items of `a` so far.
  std::vector<int> lengths(b.size() + 1);
  for (const auto item : a) {
    for (int diagonal = 0, place = 0; place < std::ssize(b); ++place) {
      const auto longest = item == b[place] ? diagonal + 1 : std::max(lengths[place], lengths[place + 1]);
      diagonal = std::exchange(lengths[place + 1], longest);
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
