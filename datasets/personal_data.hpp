#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

namespace understudy::datasets {

/// Whether a table's rows are people. A column of names identifies somebody only then.
enum class row_subject { person, thing };

/// Looks through a table for columns that may identify somebody, by their names or their values, or that hold
/// free text, which may contain anything. Its memory does not grow with the rows.
class personal_data_screen {
public:
  explicit personal_data_screen(row_subject subject) : subject_{subject} {}

  void observe(std::string_view column, const std::string& cell);

  /// What each such column seems to hold, such as "e-mail addresses".
  std::map<std::string, std::string> findings() const;

private:
  struct column_counts {
    /// Set once a single cell, or the name, has shown what the column holds.
    std::string_view holds;
    /// The first few different cells, how many cells those stand for, and how many of them match each
    /// pattern.
    std::unordered_set<std::string> distinct;
    std::size_t cells = 0;
    std::size_t like_names = 0;
    std::size_t like_codes = 0;
    std::size_t like_phrases = 0;
  };

  row_subject subject_;
  std::map<std::string, column_counts, std::less<>> columns_;
};

}  // namespace understudy::datasets
