#pragma once

#include "simulation/study.hpp"

namespace understudy::simulation {

/// The experiment's study, on one of its data sets.
struct study_on_data_set {
  std::string name;
  /// By the study's name for a file: its name among all of the run's files.
  std::map<std::string, std::string> files;
  std::shared_ptr<const study> on;
};

/// A study that imports and runs each of these. They must all have the same settings.
std::shared_ptr<const study> across_data_sets(std::vector<study_on_data_set> sets);

}  // namespace understudy::simulation
