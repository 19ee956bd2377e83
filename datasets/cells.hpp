#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "datasets/table.hpp"

namespace understudy::datasets {

bool is_ascii(std::string_view text);

/// A trimmed cell, with accents joined to their letters and no wide or invisible spaces around it. The result
/// is part of `cell`, or else is kept in `buffer`.
std::string_view tidied(std::string_view cell, std::string& buffer);

/// Equal for texts that differ only in case, spacing or Unicode form.
std::string folded(std::string_view text);

/// Equal for column names that differ only as above, or in ASCII punctuation.
std::string column_key(std::string_view name);

/// Whether it is the line that opens or closes a block of code, which is copied along with a table.
bool is_code_fence(std::string_view line);

/// Whether a cell is empty, or holds a usual mark for a missing value such as N/A or NULL.
bool is_missing(std::string_view cell);

/// The id in one of the row's cells, or "" if it is missing. Refuses one that a spreadsheet has rounded, or
/// that is a list.
std::string_view id_at(const row& from, std::size_t field);

/// A yes or a no in a usual spelling, where an empty cell is a no. Nothing for any other word.
std::optional<bool> parse_flag(std::string_view cell);

/// A finite number, with a decimal point or a decimal comma and nothing else.
std::optional<double> parse_number(std::string_view cell);

/// The same, but commas that group digits in threes, as in 12,000, are no decimal commas.
std::optional<double> parse_amount(std::string_view cell);

/// A text with one amount in it, such as "$9.99 a month".
struct written_price {
  std::string before;
  double amount = 0;
  std::string after;
};
std::optional<written_price> parse_price(std::string_view text);

}  // namespace understudy::datasets
