#pragma once

#include <string_view>

#include "core/json.hpp"
#include "studies/evolve/variables.hpp"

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
  /// The columns that prompts may name.
  variable_values columns;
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
  /// Whether any example has options of its own, and whether any has none.
  bool some_have_options = false;
  bool some_lack_options = false;
  /// False for a run that was imported before prompts had variables. Its tags are plain text.
  bool has_variables = true;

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

inline void to_json(json& out, const example& item) {
  out = {{"row", item.row},         {"id", item.id},         {"question", item.question},
         {"options", item.options}, {"answer", item.answer}, {"columns", item.columns}};
}

inline void from_json(const json& in, example& item) {
  item = {in.at("row"),     in.at("id"),     in.at("question"),
          in.at("options"), in.at("answer"), in.value("columns", variable_values{})};
}

inline void to_json(json& out, const task_spec& spec) {
  out = {{"metric", spec.metric},
         {"has_options", spec.has_options},
         {"options", spec.options},
         {"descriptions", spec.descriptions},
         {"test_groups", spec.test_groups},
         {"some_have_options", spec.some_have_options},
         {"some_lack_options", spec.some_lack_options},
         {"has_variables", spec.has_variables}};
}

inline void from_json(const json& in, task_spec& spec) {
  spec = {in.at("metric"), in.at("has_options"), in.at("options"), in.at("descriptions"),
          in.at("test_groups")};
  spec.some_have_options = in.value("some_have_options", spec.has_options);
  spec.some_lack_options = in.value("some_lack_options", !spec.has_options || !spec.options.empty());
  spec.has_variables = in.value("has_variables", false);
}

}  // namespace understudy::evolve
