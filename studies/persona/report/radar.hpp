#pragma once

#include <string>
#include <vector>

namespace understudy::persona {

struct radar_series {
  /// Without a name it is left out of the legend.
  std::string name;
  /// One for each spoke.
  std::vector<double> values;
};

/// An SVG radar chart. Its spokes run from `low` at the centre to `high`, with a ring at each whole number.
std::string radar_chart(const std::string& title, const std::vector<std::string>& spokes,
                        const std::vector<radar_series>& series, int low, int high);

}  // namespace understudy::persona
