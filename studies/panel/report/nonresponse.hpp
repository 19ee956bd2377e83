#pragma once

#include <map>
#include <vector>

#include "core/json.hpp"

// When some people do not answer, those who did are weighted to stand for the whole panel.
namespace understudy::report::panel {

/// The columns whose groups' shares are kept, and the combinations of groups that people are in.
class strata {
public:
  /// `data` is the design's.
  explicit strata(const json& data);

  /// The number of the combination that a stored person is in.
  std::size_t cell_of(const json& record);

  std::size_t panel_size() const { return panel_size_; }
  /// Each with its `column`, `groups`, and their `counts` and `weights` in the whole panel.
  const json& columns() const { return columns_; }
  /// By number: the place of a group in each column.
  const std::vector<std::vector<std::size_t>>& cells() const { return cells_; }

private:
  std::size_t panel_size_;
  json columns_;
  std::vector<std::vector<std::size_t>> cells_;
  std::map<std::vector<std::size_t>, std::size_t> numbers_;
};

/// The people who gave one answer.
class respondent_set {
public:
  void add(std::size_t cell, double weight);
  /// Comes after the last `add`, and rakes their weights to the panel's shares.
  void settle(const strata& panel);

  std::size_t count() const { return count_; }
  /// What the weight of somebody in that cell is multiplied by. It is 1 unless `settle` has found people
  /// missing.
  double factor(std::size_t cell) const { return cell < factors_.size() ? factors_[cell] : 1; }
  bool is_reweighted() const { return !factors_.empty(); }

  /// For each group of each column, or else for everybody: `column`, `group`, `asked` and `answered`.
  json dispositions(const strata& panel) const;

private:
  std::size_t count_ = 0;
  /// By cell.
  std::vector<std::size_t> counts_;
  std::vector<double> weights_;
  std::vector<double> factors_;
};

}  // namespace understudy::report::panel
