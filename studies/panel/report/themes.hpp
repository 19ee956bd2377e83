#pragma once

#include <map>
#include <string>
#include <vector>

#include "studies/panel/report/question_counter.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {

/// Counts the themes in the rows of themes.jsonl.
class theme_counts {
public:
  void add(codebook_row row) { codebooks_[row.question] = std::move(row.codebook); }
  void add(const coded_row& row, double weight);
  /// The themes of each of the question's concepts, the most frequent first.
  std::vector<theme_summary> summarise(const question_summary& summary, double level) const;

private:
  struct mentions {
    std::size_t count = 0;
    double weight = 0;
    std::vector<quoted_answer> quotes;
  };
  struct coded_answers {
    metrics::weighted_mean base;
    std::map<std::string, mentions> by_theme;
  };

  /// By question.
  std::map<std::string, std::vector<theme>> codebooks_;
  /// By question and concept.
  std::map<std::pair<std::string, std::optional<std::string>>, coded_answers> coded_;
};

}  // namespace understudy::panel
