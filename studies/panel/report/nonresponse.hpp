#pragma once

#include <map>
#include <vector>

#include "studies/panel/report/results.hpp"

namespace understudy::panel {

// When some people do not answer, those who did are weighted to stand for all who were to be asked.

/// Numbers a panel's cells. A cell is an occupied combination of quota groups, such as an age band and a
/// region.
class quota_cells {
public:
  /// The number of a stored person's cell, which is added if it is new.
  std::size_t find_or_add_cell(const json& record);
  /// `cells()[c][s]` is the index of cell c's group in stratum s.
  const std::vector<std::vector<std::size_t>>& cells() const { return cells_; }

private:
  std::vector<std::vector<std::size_t>> cells_;
  std::map<std::vector<std::size_t>, std::size_t> numbers_;
};

/// A set of people, such as those who answered one question, counted by cell.
class respondent_set {
public:
  void add(std::size_t cell, double weight);
  /// Takes over the factors of an earlier stage, such as the screening. Call it after the last `add`.
  void inherit_factors(const respondent_set& earlier) { factors_ = earlier.factors_; }
  /// If it has fewer people than the target, rakes their weights to the target's shares.
  void rake(const survey::sample_profile& target, const quota_cells& cells);

  std::size_t count() const { return count_; }
  /// What the weight of somebody in that cell is multiplied by. It is 1 unless people are missing.
  double factor(std::size_t cell) const { return cell < factors_.size() ? factors_[cell] : 1; }
  bool is_reweighted() const { return !factors_.empty(); }
  /// Its make-up, with the factors applied, in the strata of `everybody`.
  survey::sample_profile profile(const survey::sample_profile& everybody, const quota_cells& cells) const;
  /// The response counts of each group of each stratum, or one total if there are no strata.
  std::vector<group_response> responses(const survey::sample_profile& target, const quota_cells& cells) const;

private:
  std::size_t count_ = 0;
  /// By cell.
  std::vector<std::size_t> counts_;
  std::vector<double> weights_;
  std::vector<double> factors_;
};

}  // namespace understudy::panel
