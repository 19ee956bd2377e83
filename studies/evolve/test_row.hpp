#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/json.hpp"

namespace understudy::evolve {

/// One prompt's answer to one test example: a row of the results, or of comparison.jsonl.
struct test_row {
  std::size_t row = 0;
  std::optional<std::string> id;
  std::string method;
  std::string question;
  /// The columns that prompts take, if any.
  std::map<std::string, std::string> columns;
  /// As `grader::truth_of` and `attempt::predicted` give them.
  json answer;
  json predicted;
  /// The same two with texts in place of numbers, if the task has options.
  struct option_texts {
    json answer;
    json predicted;
  };
  std::optional<option_texts> options;
  std::string text;
  bool cut_off = false;
  /// By metric. A score is null if it needs a true answer and the example has none.
  json scores;
};

inline void to_json(json& out, const test_row& row) {
  out = {{"row", row.row},       {"id", row.id ? json(*row.id) : json()},
         {"method", row.method}, {"question", row.question},
         {"answer", row.answer}, {"predicted", row.predicted}};
  if (!row.columns.empty()) {
    out["columns"] = row.columns;
  }
  if (row.options) {
    out["answer_texts"] = row.options->answer;
    out["predicted_texts"] = row.options->predicted;
  }
  out.update({{"text", row.text},
              {"cut_off", row.cut_off},
              {"unreadable", row.predicted.is_null()},
              {"scores", row.scores}});
}

}  // namespace understudy::evolve
