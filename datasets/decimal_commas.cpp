#include "datasets/decimal_commas.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

bool fits_decimal_commas(std::string_view cell) {
  static const RE2 number{R"(-?(\d+|[1-9]\d{0,2}([. \x{A0}\x{202F}]\d{3})+)(,\d+)?)"};
  return RE2::FullMatch(cell, number);
}

}  // namespace

void decimal_commas::observe(std::string_view column, std::string_view cell) {
  static const RE2 ambiguous{R"(-?[1-9]\d{0,2}[.,]\d{3})"};
  if (cell.find_first_of("-0123456789") != 0 ||
      cell.find_first_not_of("-0123456789") == std::string_view::npos) {
    return;
  }
  auto& column_evidence = columns_[std::string{column}];
  if (RE2::FullMatch(cell, ambiguous)) {
    column_evidence.has_ambiguous_number = true;
  } else if (fits_decimal_commas(cell)) {
    column_evidence.has_decimal_comma = true;
    column_evidence.has_ambiguous_number |= !parse_number(cell);
  } else {
    column_evidence.has_decimal_point |= parse_amount(cell).has_value();
  }
}

std::string decimal_commas::plain(std::string_view column, std::string_view cell) const {
  std::string number{cell};
  if (const auto column_evidence = columns_.find(column);
      column_evidence != columns_.end() && column_evidence->second.has_decimal_comma &&
      column_evidence->second.has_ambiguous_number && !column_evidence->second.has_decimal_point &&
      fits_decimal_commas(cell)) {
    std::erase_if(number, [](char c) { return c != '-' && c != ',' && (c < '0' || c > '9'); });
    std::ranges::replace(number, ',', '.');
  }
  return number;
}

}  // namespace understudy::datasets
