#include "studies/panel/report/nonresponse.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "metrics/survey.hpp"

namespace understudy::panel {

std::size_t quota_cells::find_or_add_cell(const json& record) {
  const auto& groups = member(record, "cell");
  const auto [entry, is_new] = numbers_.try_emplace({groups.begin(), groups.end()}, cells_.size());
  if (is_new) {
    cells_.push_back(entry->first);
  }
  return entry->second;
}

void respondent_set::add(std::size_t cell, double weight) {
  counts_.resize(std::max(counts_.size(), cell + 1));
  weights_.resize(counts_.size());
  ++count_;
  ++counts_[cell];
  weights_[cell] += weight;
}

void respondent_set::rake(const survey::sample_profile& target, const quota_cells& cells) {
  if (count_ >= target.size || count_ == 0 || target.strata.empty()) {
    return;
  }
  std::vector<std::vector<double>> shares;
  for (const auto& stratum : target.strata) {
    const auto total = std::reduce(stratum.weights.begin(), stratum.weights.end());
    for (auto& weight : shares.emplace_back(stratum.weights)) {
      weight /= total;
    }
  }
  factors_.resize(weights_.size(), 1);
  std::vector<double> weights(weights_.size());
  std::ranges::transform(weights_, factors_, weights.begin(), std::multiplies{});
  const auto raked = metrics::rake(weights, std::span{cells.cells()}.first(weights.size()), shares).factors;
  // The new weights have a mean of 1, as the whole panel's do.
  const auto total = std::inner_product(weights.begin(), weights.end(), raked.begin(), 0.0);
  for (std::size_t cell = 0; cell < raked.size(); ++cell) {
    factors_[cell] *= raked[cell] * static_cast<double>(count_) / total;
  }
}

survey::sample_profile respondent_set::profile(const survey::sample_profile& everybody,
                                               const quota_cells& cells) const {
  auto profile = everybody.without_people();
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    profile.add(cells.cells()[cell], counts_[cell], weights_[cell] * factor(cell));
  }
  return profile;
}

std::vector<group_response> respondent_set::responses(const survey::sample_profile& target,
                                                      const quota_cells& cells) const {
  const auto answered = profile(target, cells);
  std::vector<group_response> rows;
  for (std::size_t index = 0; index < target.strata.size(); ++index) {
    const auto& stratum = target.strata[index];
    for (std::size_t group = 0; group < stratum.groups.size(); ++group) {
      rows.push_back({panel_group{stratum.column, stratum.groups[group]}, stratum.counts.at(group),
                      answered.strata[index].counts[group]});
    }
  }
  if (rows.empty()) {
    rows.push_back({std::nullopt, target.size, count_});
  }
  return rows;
}

}  // namespace understudy::panel
