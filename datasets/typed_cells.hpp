#pragma once

#include <string>

// The text of cells that a file stores as numbers.
namespace understudy::datasets {

/// To the 15 digits that spreadsheets show: 3 and not 3.0, 0.3 and not 0.30000000000000004.
std::string number_text(double number);

/// As 2024-01-31, or 2024-01-31T13:30:00 if it is not midnight. Empty outside the years 1 to 9999.
std::string date_text(double unix_seconds);

/// As 13:30:00, with any number of hours. Empty if it is negative or absurdly long.
std::string duration_text(double seconds);

}  // namespace understudy::datasets
