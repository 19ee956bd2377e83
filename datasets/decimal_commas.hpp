#pragma once

#include <map>
#include <string>
#include <string_view>

namespace understudy::datasets {

/// Determines what 1,250 and 1.250 mean in each column of a file. A value such as 2,5 shows that the column
/// has decimal commas, and that its points group thousands.
class decimal_commas {
public:
  void observe(std::string_view column, std::string_view cell);

  /// Call after observing every cell. In a column with decimal commas and an ambiguous number, rewrites a
  /// number with a decimal point.
  /// Other cells stay as they are, since 1,2 may be a list.
  std::string plain(std::string_view column, std::string_view cell) const;

private:
  struct evidence {
    bool has_decimal_comma = false;
    bool has_ambiguous_number = false;
    bool has_decimal_point = false;
  };

  std::map<std::string, evidence, std::less<>> columns_;
};

}  // namespace understudy::datasets
