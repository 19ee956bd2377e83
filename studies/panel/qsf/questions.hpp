#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"
#include "studies/panel/qsf/text.hpp"

// Turns one Qualtrics question into those of a questionnaire, apart from its logic.

namespace understudy::panel::qsf {

/// An option, a point or a row.
struct choice {
  /// What logic calls it.
  std::string key;
  std::string label;
  /// For an option, its code in an export. For a row, its column there, after any loop's number.
  std::string code;
  bool is_exclusive = false;
};

struct converted_question {
  /// The row that it stands for, if the Qualtrics question becomes one question for each. Otherwise blank.
  choice row;
  /// All but `id`, `text` and logic.
  json settings;
  /// To follow the text of the Qualtrics question.
  std::string text_after;
  /// In the order of `options`, `none` and `missing`.
  std::vector<choice> options;
  /// Those of a grid.
  std::vector<choice> rows;
};

/// The question's choices, or a matrix's statements, in the order shown.
std::vector<choice> choices_of(const json& question, losses& lost);

/// Throws `unsupported`.
std::vector<converted_question> convert_question(const json& question, losses& lost);

}  // namespace understudy::panel::qsf
