#include "datasets/cells.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unicode/normalizer2.h>
#include <unicode/uniset.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/case_folding.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::datasets {
namespace {

/// Unicode's form NFC, except for the characters that it would replace, such as the variant kanji of names.
const icu::Normalizer2& composer() {
  static const auto normalizer = [] {
    auto status = U_ZERO_ERROR;
    static const icu::UnicodeSet composable{u"[:^Full_Composition_Exclusion:]", status};
    const auto* nfc = icu::Normalizer2::getNFCInstance(status);
    ensure(U_SUCCESS(status) != 0, "ICU has its tables of composition");
    return icu::FilteredNormalizer2{*nfc, composable};
  }();
  return normalizer;
}

/// With full-width digits and signs, and a typeset minus, in ASCII.
std::string ascii_number(std::string_view cell) {
  static const RE2 wide{R"([-−－]?[\d.,０-９．，]+)"};
  if (is_ascii(cell) || !RE2::FullMatch(cell, wide)) {
    return std::string{cell};
  }
  auto number = fold_case(cell);
  RE2::Replace(&number, "−", "-");
  return number;
}

/// Without the spaces that web pages and Japanese keyboards leave around a value.
std::string_view trim_wide_spaces(std::string_view text) {
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view space : {"\u00A0", "\u200B", "\u3000", "\uFEFF"}) {
      text.remove_prefix(text.starts_with(space) ? space.size() : 0);
      text.remove_suffix(text.ends_with(space) ? space.size() : 0);
    }
    text = trim(text);
  }
  return text;
}

}  // namespace

std::string_view tidied(std::string_view cell, std::string& buffer) {
  cell = trim_wide_spaces(cell);
  auto status = U_ZERO_ERROR;
  if (icu::Normalizer2::getNFCInstance(status)->isNormalizedUTF8(cell, status) != 0) {
    return cell;
  }
  buffer.clear();
  icu::StringByteSink sink{&buffer};
  composer().normalizeUTF8(0, cell, sink, nullptr, status);
  return buffer;
}

bool is_ascii(std::string_view text) {
  // Without an early exit the loop is vectorised.
  unsigned char bits = 0;
  for (const unsigned char byte : text) {
    bits |= byte;
  }
  return bits < 0x80;
}

std::string folded(std::string_view text) {
  auto lower = fold_case(text);
  // Spaces are too frequent and too irregular for a branch on each to be predicted.
  auto* kept = lower.data();
  for (const char c : lower) {
    *kept = c;
    kept += static_cast<unsigned char>(c) > ' ' ? 1 : 0;
  }
  lower.resize(kept - lower.data());
  return lower;
}

std::string column_key(std::string_view name) {
  // RecBole writes each column's type after its name.
  static const RE2 recbole_type{R"(:(token|float)(_seq)?\s*$)"};
  auto key = fold_case(name);
  RE2::Replace(&key, recbole_type, "");
  std::erase_if(key,
                [](unsigned char c) { return c < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return key;
}

bool is_code_fence(std::string_view line) {
  return line.starts_with("```") &&
         line.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 3) == std::string_view::npos;
}

bool is_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 10> marks{"",     "-",   "na",  "n/a",  "#n/a",
                                                          "null", "nan", "nat", "none", "\\n"};
  return cell.size() <= 4 && std::ranges::find(marks, ascii_lower(cell)) != marks.end();
}

std::string_view id_at(const row& from, std::size_t field) {
  const auto id = from.cells[field];
  if (contains(id, "E+") && parse_number(id)) {
    refuse(from.file, from.line,
           fmt::format(
               "a spreadsheet has rounded the id {}. Export the file again, with that column as text.", id));
  }
  if (contains(id, "\n")) {
    refuse(from.file, from.line,
           fmt::format(
               "the id that starts \"{}\" has several lines, or is a list. Give each id a row of its own.",
               printable(abbreviate(id.substr(0, id.find('\n')), 40))));
  }
  // Understudy's CSV export puts an apostrophe before digits that a spreadsheet would change.
  if (id.size() > 1 && id.starts_with('\'') &&
      id.find_first_not_of("0123456789-/", 1) == std::string_view::npos) {
    return id.substr(1);
  }
  // A data frame writes 7 as 7.0 if its column has a missing value.
  if (id.size() > 2 && id.ends_with(".0") && id.find_first_not_of("0123456789") == id.size() - 2) {
    return id.substr(0, id.size() - 2);
  }
  // "Nat" and "NA" are missing values elsewhere, but as ids they may be names.
  const bool may_be_a_name = ascii_lower(id.substr(0, 2)) == "na" && ascii_lower(id) != "nan";
  return is_missing(id) && !may_be_a_name ? std::string_view{} : id;
}

std::optional<bool> parse_flag(std::string_view cell) {
  static const RE2 yes{R"(1([.,]0)?|y|yes|true|x|はい)"};
  static const RE2 no{R"((0([.,]0)?|n|no|false|いいえ)?)"};
  const auto word = folded(cell);
  if (RE2::FullMatch(word, yes)) {
    return true;
  }
  return RE2::FullMatch(word, no) ? std::optional{false} : std::nullopt;
}

std::optional<double> parse_number(std::string_view cell) {
  auto digits = ascii_number(cell);
  std::ranges::replace(digits, ',', '.');
  double number = 0;
  const auto* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, number);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

std::optional<double> parse_amount(std::string_view cell) {
  static const RE2 grouped{R"(-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?)"};
  auto digits = ascii_number(cell);
  if (contains(digits, ",") && RE2::FullMatch(digits, grouped)) {
    std::erase(digits, ',');
  }
  return parse_number(digits);
}

std::optional<written_price> parse_price(std::string_view text) {
  static const RE2 one_number{R"(([^\d-]*?)(\d+(?:[.,]\d+)*|\.\d+)(\D*))"};
  written_price price;
  std::string digits;
  const auto amount = RE2::FullMatch(text, one_number, &price.before, &digits, &price.after)
                          ? parse_amount(digits)
                          : std::nullopt;
  price.amount = amount.value_or(0);
  return amount ? std::optional{price} : std::nullopt;
}

}  // namespace understudy::datasets
