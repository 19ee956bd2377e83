#pragma once

#include <string_view>

#include "core/json.hpp"

namespace understudy::evolve {

/// One row of the user's data.
struct example {
  /// The row's number in its file, from 1.
  std::size_t row = 0;
  std::string id;
  std::string question;
  /// Empty if it uses the task's options.
  std::vector<std::string> options;
  /// With options, a list of numbers from 1. Else text, or a list of texts of which any is right. Null if
  /// there is none.
  json answer;
};

/// False for the metrics that score an answer without comparing it with a true one.
inline bool needs_true_answer(std::string_view metric) {
  return metric != "judge" && metric != "command";
}

/// The metric and the options that all examples share.
struct task_spec {
  std::string metric;
  bool has_options = false;
  /// The options for examples without their own, and a description of each or "".
  std::vector<std::string> options;
  std::vector<std::string> descriptions;
  /// The number of calls that ask all the test questions.
  std::size_t test_groups = 0;

  const std::vector<std::string>& options_of(const example& item) const {
    return item.options.empty() ? options : item.options;
  }

  /// The metrics to report. Fitness is based on the first.
  std::vector<std::string> metrics() const {
    std::vector<std::string> all{metric};
    for (const auto* extra : {"kendall", "exact", "f1"}) {
      if (has_options && extra != metric) {
        all.emplace_back(extra);
      }
    }
    return all;
  }
};

UNDERSTUDY_JSON_MEMBERS(example, row, id, question, options, answer)
UNDERSTUDY_JSON_MEMBERS(task_spec, metric, has_options, options, descriptions, test_groups)

}  // namespace understudy::evolve
