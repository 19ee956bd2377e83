#include "datasets/number_format.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "datasets/typed_cells.hpp"

namespace understudy::datasets {

number_format::number_format(std::string code) {
  static const RE2 elapsed{R"((?i)\[(h+|m+|s+)\])"};
  static const RE2 decoration{R"("[^"]*"|\[[^\]]*\]|[\\_*].)"};
  static const RE2 zeros{"0{2,20}"};
  RE2::GlobalReplace(&code, elapsed, "h");
  RE2::GlobalReplace(&code, decoration, "");
  code = ascii_lower(code);
  const auto has_any = [&](const char* letters) { return code.find_first_of(letters) != std::string::npos; };
  if (has_any("dymhs")) {
    kind_ = has_any("hs") && !has_any("dy") ? kind::duration : kind::date;
  } else if (has_any("%")) {
    kind_ = kind::percentage;
  } else if (RE2::FullMatch(code, zeros)) {
    digits_ = code.size();
  }
}

number_format number_format::built_in(std::size_t id) {
  const auto within = [&](std::size_t first, std::size_t last) { return id >= first && id <= last; };
  number_format format;
  if (within(9, 10)) {
    format.kind_ = kind::percentage;
  } else if (within(18, 21) || within(32, 33) || within(45, 47)) {
    format.kind_ = kind::duration;
  } else if (within(14, 22) || within(27, 36) || within(50, 58)) {
    format.kind_ = kind::date;
  }
  return format;
}

std::string number_format::text_of(double number, bool counts_from_1904) const {
  constexpr double day_seconds = 86'400;
  std::string text;
  if (kind_ == kind::percentage) {
    text = number_text(100 * number) + '%';
  } else if (kind_ == kind::duration) {
    text = duration_text(number * day_seconds);
  } else if (kind_ == kind::date) {
    // Excel counts a 29 February 1900, as day 60.
    const double day_of_1970 = number < 60 ? 25'568 : 25'569;
    text = date_text((number - (counts_from_1904 ? 24'107 : day_of_1970)) * day_seconds);
  }
  if (text.empty()) {
    text = number_text(number);
  }
  if (text.size() < digits_ && text.find_first_not_of("0123456789") == std::string::npos) {
    text.insert(0, digits_ - text.size(), '0');
  }
  return text;
}

}  // namespace understudy::datasets
