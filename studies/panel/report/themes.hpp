#pragma once

#include "studies/panel/report/findings.hpp"

namespace understudy::report::panel {

/// Counts the themes in the rows of themes.jsonl.
class theme_counts {
public:
  void add(const json& row, double weight);
  /// For each theme and the concept of each of the question's `results`, the most frequent first.
  json document(const std::string& question_id, const json& results, double level) const;

private:
  struct mentions {
    std::size_t count = 0;
    double weight = 0;
    json quotes = json::array();
  };
  struct coded {
    metrics::weighted_mean base;
    std::map<std::string, mentions> by_theme;
  };

  std::map<std::string, json> codebooks_;
  /// By question and concept.
  std::map<std::pair<std::string, std::string>, coded> coded_;
};

}  // namespace understudy::report::panel
