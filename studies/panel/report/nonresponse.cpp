#include "studies/panel/report/nonresponse.hpp"

#include <numeric>

#include "metrics/survey.hpp"

namespace understudy::report::panel {

strata::strata(const json& data) : panel_size_{data.at("size")}, columns_(member(data, "strata")) {}

std::size_t strata::cell_of(const json& record) {
  const auto& groups = member(record, "cell");
  const auto [known, is_new] = numbers_.try_emplace({groups.begin(), groups.end()}, cells_.size());
  if (is_new) {
    cells_.push_back(known->first);
  }
  return known->second;
}

void respondent_set::add(std::size_t cell, double weight) {
  counts_.resize(std::max(counts_.size(), cell + 1));
  weights_.resize(counts_.size());
  ++count_;
  ++counts_[cell];
  weights_[cell] += weight;
}

void respondent_set::settle(const strata& panel) {
  if (count_ == panel.panel_size() || count_ == 0 || panel.columns().empty()) {
    return;
  }
  // The whole panel's weights have a mean of 1, and so do the new ones.
  std::vector<std::vector<double>> shares;
  for (const auto& column : panel.columns()) {
    for (auto& weight : shares.emplace_back(column.at("weights").get<std::vector<double>>())) {
      weight /= static_cast<double>(panel.panel_size());
    }
  }
  factors_ = metrics::rake(weights_, std::span{panel.cells()}.first(weights_.size()), shares).factors;
  const auto total = std::inner_product(weights_.begin(), weights_.end(), factors_.begin(), 0.0);
  for (auto& factor : factors_) {
    factor *= static_cast<double>(count_) / total;
  }
}

json respondent_set::dispositions(const strata& panel) const {
  auto rows = json::array();
  for (std::size_t place = 0; place < panel.columns().size(); ++place) {
    const auto& column = panel.columns().at(place);
    std::vector<std::size_t> answered(column.at("groups").size());
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      answered[panel.cells()[cell][place]] += counts_[cell];
    }
    for (std::size_t group = 0; group < answered.size(); ++group) {
      rows.push_back({{"column", column.at("column")},
                      {"group", column.at("groups").at(group)},
                      {"asked", column.at("counts").at(group)},
                      {"answered", answered[group]}});
    }
  }
  if (rows.empty()) {
    rows.push_back(
        {{"column", nullptr}, {"group", nullptr}, {"asked", panel.panel_size()}, {"answered", count_}});
  }
  return rows;
}

}  // namespace understudy::report::panel
