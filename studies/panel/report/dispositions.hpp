#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"

// What a reader is told of the answers that are missing.
namespace understudy::report::panel {

/// From a summary's `questions`: how many are missing and why, and which figures that spoils.
std::vector<std::string> warnings_on_missing_answers(const json& summary);

/// Who answered one question, by quota cell. Headings first, and nothing else if everybody answered.
std::vector<std::vector<std::string>> disposition_rows(const json& found);

}  // namespace understudy::report::panel
