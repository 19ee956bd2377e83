#pragma once

#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/files.hpp"
#include "report/export_file.hpp"

namespace understudy::report {

struct spss_variable {
  /// `number_or_text` is given strings, and becomes a number if every one that is not empty is one.
  enum class kind { number, text, number_or_text };
  enum class level { nominal, ordinal, scale };

  static constexpr std::size_t label_bytes_max = 255;

  /// It is changed as needed to be valid, unique and ASCII.
  std::string name;
  std::string label;
  kind holds = kind::number;
  level measured = level::nominal;
  std::vector<std::pair<double, std::string>> value_labels;
  /// The labels of a number's user-missing codes, which count up from `first_missing_code`.
  std::vector<std::string> missing_labels;
  /// It is lowered to -999, -9999 and so on, until the codes are below every value.
  double first_missing_code = -99;
  bool is_weight = false;
};

/// An index of a variable's `missing_labels`.
struct user_missing {
  std::size_t index = 0;
};

/// `std::monostate` is system-missing. A text that is missing in either way is empty.
using spss_value = std::variant<std::monostate, double, std::string, user_missing>;

/// Writes an SPSS .sav file in UTF-8. Its header needs the number of cases and the texts' widths, so cases
/// wait in an unnamed temporary file. The same cases always give the same bytes. Texts and labels that are
/// too long end in "…". Failures throw `std::runtime_error`.
class spss_file {
public:
  static constexpr std::size_t variables_max = 50'000;
  /// The library has names for 36 parts of a text, of 252 bytes each.
  static constexpr std::size_t text_bytes_max = 9'000;

  explicit spss_file(std::vector<spss_variable> variables);

  /// One value for each variable.
  void add_case(std::span<const spss_value> values);
  /// Call it once, last. Returns the variables with the names, kinds and codes that they have in the file.
  std::vector<spss_variable> save(export_file file);

private:
  /// What a variable's values need.
  struct extent {
    std::size_t bytes = 1;
    double lowest = 0;
    double highest = 0;
    bool has_fractions = false;
    bool has_words = false;

    void add_number(double number);
    void add_text(std::string_view text);
    /// Such as "F8.2".
    std::string number_format() const;
  };

  void settle_kinds();
  void settle_widths();
  void settle_names();

  std::vector<spss_variable> variables_;
  std::vector<extent> extents_;
  file_handle cases_;
  long case_count_ = 0;
};

}  // namespace understudy::report
