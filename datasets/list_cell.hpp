#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy::datasets {

/// A cell that may hold a list.
class list_cell {
public:
  /// For the layout's `list_separator` and `empty_list`. No UTF-8 text holds this byte.
  static constexpr char separator = '\xFF';

  explicit list_cell(std::string_view cell) : cell_{cell} {}

  bool empty() const { return cell_.empty(); }
  /// A list has a line for each element.
  std::string text() const;
  /// The elements of a real list, or of a list of texts that is spelt as JSON or Python. Else the cell alone.
  std::vector<std::string> texts() const;

  /// The ways to read it as a list, likeliest first. A real list, or one spelt as JSON or Python, has only
  /// one. Other text is split at line ends, bars, semicolons or commas, or last of all not split.
  std::vector<std::vector<std::string>> readings() const;

private:
  std::string_view cell_;
};

}  // namespace understudy::datasets
