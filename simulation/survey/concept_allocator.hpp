#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/seeded_rng.hpp"
#include "simulation/survey/quotas.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::survey {

/// Makes the cells of a monadic test. Each respondent in turn gets the concepts that have been shown least in
/// their quota cell, and then least of all; ties are drawn. So the cells are matched on the quotas, and more
/// respondents do not change what the earlier ones got.
class concept_allocator {
public:
  concept_allocator(std::size_t concepts, std::size_t per_person, std::uint64_t seed)
      : per_person_{per_person}, counts_(concepts), rng_{seed, {"concepts"}} {}

  /// Empty if everybody is asked about every concept.
  concept_set next(const quota_cell& cell) {
    if (per_person_ >= counts_.size()) {
      return {};
    }
    auto& in_cell = counts_by_cell_.try_emplace(cell, counts_.size()).first->second;
    const auto draw = rng_.permutation(counts_.size());
    auto order = draw;
    std::ranges::sort(order, {}, [&](std::size_t index) {
      return std::tuple{in_cell[index], counts_[index], draw[index]};
    });
    order.resize(per_person_);
    std::ranges::sort(order);
    for (const auto index : order) {
      ++in_cell[index];
      ++counts_[index];
    }
    return {order.begin(), order.end()};
  }

private:
  std::size_t per_person_;
  std::vector<std::size_t> counts_;
  std::map<quota_cell, std::vector<std::size_t>> counts_by_cell_;
  seeded_rng rng_;
};

}  // namespace understudy::survey
