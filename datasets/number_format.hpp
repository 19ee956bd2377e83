#pragma once

#include <cstddef>
#include <string>

namespace understudy::datasets {

/// What a workbook's number format says about a cell's meaning. Its rounding and decoration are ignored.
class number_format {
public:
  number_format() = default;
  /// From a code such as "dd/mm/yyyy" or "0.0%".
  explicit number_format(std::string code);
  /// One of those that a workbook names only by number.
  static number_format built_in(std::size_t id);

  /// `counts_from_1904` is the workbook's choice of day 0.
  std::string text_of(double number, bool counts_from_1904) const;

private:
  enum class kind { number, percentage, date, duration };

  kind kind_ = kind::number;
  /// The least number of digits, as for a postal code.
  std::size_t digits_ = 0;
};

}  // namespace understudy::datasets
