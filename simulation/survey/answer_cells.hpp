#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/expected.hpp"
#include "simulation/survey/question.hpp"

// Reads answers as survey tools write them in a table. An answer is a number, an option, a list of options or
// an amount by option; or null if the cells are blank. An error is a sentence that ends with the remedy.

namespace understudy::survey {

/// The cell may hold labels or codes. Unless the question has `codes`, an option's code is its place from 1,
/// and a point's is its number. `options` are from `options_of`.
expected<json, std::string> answer_in_cell(const question& question, std::span<const std::string> options,
                                           std::string_view cell);

/// For a multi, a rank or a sum that has a cell for each option: a tick, a rank or an amount.
expected<json, std::string> answer_in_cells(const question& question, std::span<const std::string> options,
                                            std::span<const std::string> cells);

/// The code of the option at that index.
std::string code_of(const question& question, std::span<const std::string> options, std::size_t index);

/// An id as it is matched between files: one of which may write 17 as 17.0.
std::string matching_id(std::string_view id);

}  // namespace understudy::survey
