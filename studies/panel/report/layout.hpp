#pragma once

#include <string>
#include <vector>

#include "report/charts.hpp"
#include "studies/panel/report/tally.hpp"

namespace understudy::report::panel {

using cells = std::vector<std::string>;

/// A base below this is marked.
inline constexpr double firm_base_min = 30;

/// An entry's `share`, with its interval.
std::string share_in_words(const json& entry);

/// A bar for each row's shares of the question's points or options; or "" if that would not be readable.
std::string stacked_chart(const question& asked, std::vector<counted_row> rows);

/// The results of one question: for everybody, or by the groups of the segment `column`.
struct laid_out {
  /// Headings first.
  std::vector<cells> rows;
  std::string figure;
};

laid_out lay_out(const question& asked, std::vector<json> results, std::string column = "");

}  // namespace understudy::report::panel
