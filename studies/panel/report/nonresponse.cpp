#include "studies/panel/report/nonresponse.hpp"

#include <algorithm>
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

void respondent_set::rake(const stored_panel& panel, const quota_cells& cells) {
  if (count_ == panel.size || count_ == 0 || panel.strata.empty()) {
    return;
  }
  // The whole panel's weights have a mean of 1, and so do the new ones.
  std::vector<std::vector<double>> shares;
  for (const auto& stratum : panel.strata) {
    for (auto& weight : shares.emplace_back(stratum.weights)) {
      weight /= static_cast<double>(panel.size);
    }
  }
  factors_ = metrics::rake(weights_, std::span{cells.cells()}.first(weights_.size()), shares).factors;
  const auto total = std::inner_product(weights_.begin(), weights_.end(), factors_.begin(), 0.0);
  for (auto& factor : factors_) {
    factor *= static_cast<double>(count_) / total;
  }
}

std::vector<group_response> respondent_set::responses(const stored_panel& panel,
                                                      const quota_cells& cells) const {
  std::vector<group_response> rows;
  for (std::size_t index = 0; index < panel.strata.size(); ++index) {
    const auto& stratum = panel.strata[index];
    std::vector<std::size_t> answered(stratum.groups.size());
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      answered[cells.cells()[cell][index]] += counts_[cell];
    }
    for (std::size_t group = 0; group < answered.size(); ++group) {
      rows.push_back(
          {panel_group{stratum.column, stratum.groups[group]}, stratum.counts.at(group), answered[group]});
    }
  }
  if (rows.empty()) {
    rows.push_back({std::nullopt, panel.size, count_});
  }
  return rows;
}

}  // namespace understudy::panel
