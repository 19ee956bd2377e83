#pragma once

#include <string>
#include <vector>

#include "studies/panel/report/validity/answer_sample.hpp"

namespace understudy::panel {

/// All that is known of everybody in the sample, as numbers: first their attributes, then what the model
/// said.
struct sample_predictors {
  metrics::predictor_table table;
  /// How many of the first columns are attributes.
  std::size_t attribute_count = 0;
  /// By column, such as "age: 65+".
  std::vector<std::string> names;

  explicit sample_predictors(const answer_sample& sample);

  /// The names of the predictors on which those who really answered differ from the others by more than a
  /// random draw would, the largest difference first.
  std::vector<std::string> imbalances(const answer_sample& sample) const;

private:
  void add(std::string name, const metrics::variable& values, std::size_t columns_max);
  void add_attribute(const answer_sample& sample, const std::string& column);
};

}  // namespace understudy::panel
