#pragma once

#include "core/json.hpp"

namespace understudy::evolve {

/// One row of the user's data.
struct example {
  /// Its place in its file, from 1.
  std::size_t row = 0;
  std::string id;
  std::string question;
  /// Its own, if it has any.
  std::vector<std::string> options;
  /// With options, a list of numbers from 1. Else text, or a list of texts of which any is right. Null if
  /// there is none.
  json answer;
};

/// What holds for all the examples.
struct task_sheet {
  std::string metric;
  bool has_options = false;
  /// For examples without their own, and a description of each or "".
  std::vector<std::string> options;
  std::vector<std::string> descriptions;
  /// How many calls it takes to put all the test questions.
  std::size_t test_groups = 0;

  const std::vector<std::string>& options_of(const example& one) const {
    return one.options.empty() ? options : one.options;
  }

  /// The first is the one that fitness stands for.
  std::vector<std::string> metrics() const {
    std::vector<std::string> all{metric};
    for (const auto* beside : {"kendall", "exact", "f1"}) {
      if (has_options && beside != metric) {
        all.emplace_back(beside);
      }
    }
    return all;
  }
};

UNDERSTUDY_JSON_MEMBERS(example, row, id, question, options, answer)
UNDERSTUDY_JSON_MEMBERS(task_sheet, metric, has_options, options, descriptions, test_groups)

}  // namespace understudy::evolve
