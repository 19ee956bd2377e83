#pragma once

#include <cstddef>
#include <vector>

#include "metrics/statistics.hpp"

namespace understudy::evolution {

/// A sequential paired test of a child against the member that it has to beat. The child is scored on the
/// validation examples in a random order, a stage at a time, for as long as it may still end ahead.
class early_drop_test {
public:
  /// `rival` has the member's fitness on each example. `level` is one-sided, and below 0.5.
  early_drop_test(std::vector<double> rival, double level) : rival_{std::move(rival)}, level_{level} {}

  /// How many more examples to score before asking `is_hopeless`. It may be more than are left.
  std::size_t next_stage() const;
  void add(std::size_t example, double fitness) { gaps_.add(fitness - rival_.at(example)); }
  /// Whether the child's mean over all the examples is significantly below the rival's.
  bool is_hopeless() const;

private:
  std::vector<double> rival_;
  double level_;
  metrics::running_mean gaps_;
};

}  // namespace understudy::evolution
