#include "datasets/personal_data.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/case_folding.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t distinct_cells_max = 1000;
/// Fewer different cells than this cannot show that each row has its own.
constexpr std::size_t distinct_cells_min = 3;

struct labelled_pattern {
  std::string_view holds;
  RE2 pattern;
};

/// The label of the first pattern that matches, or "".
std::string_view first_match(std::span<const labelled_pattern> patterns, const std::string& text) {
  const auto position = std::ranges::find_if(
      patterns, [&](const labelled_pattern& entry) { return RE2::PartialMatch(text, entry.pattern); });
  return position == patterns.end() ? std::string_view{} : position->holds;
}

/// "FirstName2" as "first name".
std::string words_of(std::string_view column) {
  static const RE2 case_change{"([a-z])([A-Z])|([A-Z])([A-Z][a-z])"};
  static const RE2 non_letters{R"([^\pL\pM]+)"};
  std::string words{column};
  RE2::GlobalReplace(&words, case_change, R"(\1\3 \2\4)");
  words = fold_case(words);
  RE2::GlobalReplace(&words, non_letters, " ");
  return trimmed(std::move(words));
}

/// A name's last word says what the column holds: "phone" is a number, and "phone brand" is not.
std::string_view held_by_name(std::string_view column, row_subject subject) {
  static const RE2 name_of_thing{
      R"(\b(?:product|brand|item|concept|city|town|state|region|country|store|plan|segment|job) name$)"};
  static const RE2 bare_name{"^(?:name|名前|名称)$"};
  static const std::array<labelled_pattern, 6> patterns{{
      {"e-mail addresses", RE2{R"(\be? ?mail(?: ?address)?$|メール(?:アドレス)?$)"}},
      {"phone numbers",
       RE2{R"(\b(?:(?:tele|cell|mobile)? ?phone|tel|mobile|cell|fax)(?: ?(?:no|number))?$|電話|携帯番号)"}},
      {"names",
       RE2{R"(\b(?:first|last|full|given|family|sur|fore|nick|user|f|l)? ?name$)"
           R"(|\b(?:nom|prénom|nombre|apellido|vorname|nachname|login|contact|spouse|next of kin|account manager|handle)$|氏名|名前|^[姓名]$|フリガナ|ふりがな)"}},
      {"addresses or places",
       RE2{R"(\b(?:address(?: line)?|addr|street|post(?:al)? ?code|zip(?: ?code)?|ip|latitude|longitude|lat|lon|lng)$)"
           R"(|住所|郵便番号)"}},
      {"personal numbers or dates",
       RE2{R"(\b(?:ssn|social security|passport|iban|cvv|dob|date of birth|birth ?(?:date|day)|national id|tax id)\b)"
           R"(|\b(?:card|cc|account|licen[cs]e|member(?:ship)?) ?(?:no|num|number|digits|last(?: four)?)$)"
           R"(|^(?:credit )?card$|\blast(?: four)?$|\bpassword$|生年月日|誕生日|カード番号|口座|マイナンバー)"}},
      {"free text", RE2{R"(\b(?:notes?|comments?|remarks?|memo)$|備考|メモ|コメント|自由記述)"}},
  }};
  const auto words = words_of(column);
  if (RE2::PartialMatch(words, name_of_thing) ||
      (subject == row_subject::thing && RE2::PartialMatch(words, bare_name))) {
    return {};
  }
  return first_match(patterns, words);
}

/// The kind of personal data that a single cell shows, or "".
std::string_view held_by_value(const std::string& cell) {
  static const std::array<labelled_pattern, 7> patterns{{
      {"e-mail addresses", RE2{R"([^\s@]+@[^\s@]+\.\pL{2})"}},
      {"accounts on other sites", RE2{R"(^@[\w.]+$|\w\.(?:com|net|org|me|io|jp)/[\w@])"}},
      {"card or account numbers",
       RE2{R"(^(?:\d[ -]?){13,19}$|[*xX•]{4}[ -]?\d{4}|\b\d{3}-\d\d-\d{4}\b|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3})"}},
      {"phone numbers",
       RE2{R"(\+\d(?:[ .()-]{0,2}\d){7}|\b0\d(?:[ ()-]{0,2}\d){8,9}\b|\b\d{3}[ .)-]{1,2}\d{3}[ .-]\d{4}\b)"}},
      {"addresses or places",
       RE2{R"(^(?:\d{1,3}\.){3}\d{1,3}$|https?://|〒|\d丁目)"
           R"(|\b\d+\pL? (?:\pL+ ){1,3}(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd)\b)"}},
      {"free text", RE2{R"((?:\pL\S*\s+){7}\pL|(?:\pL\S*\s+){3}\S*\pL\pL[.!?](?:\s|$))"}},
      {"free text", RE2{R"([\p{Han}\p{Hiragana}\p{Katakana}ー、]{20}|\p{Hiragana}。)"}},
  }};
  constexpr std::size_t cell_bytes_min = 6;
  if (cell.size() < cell_bytes_min) {
    return {};
  }
  // The digits of a fraction are no phone number.
  static const RE2 decimal{R"(-?\d+[.,]\d+)"};
  const auto holds = first_match(patterns, cell);
  return holds.empty() || RE2::FullMatch(cell, decimal) ? std::string_view{} : holds;
}

}  // namespace

void personal_data_screen::observe(std::string_view column, const std::string& cell) {
  static const RE2 like_name{
      R"(\p{Lu}[\pL'’.-]*,?(?: \p{Lu}[\pL'’.-]*){1,3}|\p{Han}{1,3}[ 　][\p{Han}\p{Hiragana}]{1,4})"};
  static const RE2 like_code{R"(\d{9,}|(?:[A-Za-z]+[_-]?\d|\d+[A-Za-z]+\d)[\w-]{5,})"};
  static const RE2 like_phrase{R"((?:\pL\S*\s+){3}\S.*)"};
  auto position = columns_.find(column);
  if (position == columns_.end()) {
    position = columns_.emplace(column, column_counts{held_by_name(column, subject_)}).first;
  }
  auto& counts = position->second;
  const bool is_sampling = counts.distinct.size() < distinct_cells_max;
  counts.cells += is_sampling ? 1 : 0;
  if (!counts.holds.empty() || counts.distinct.contains(cell)) {
    return;
  }
  counts.holds = held_by_value(cell);
  if (is_sampling) {
    counts.distinct.insert(cell);
    counts.like_names += RE2::FullMatch(cell, like_name) ? 1 : 0;
    counts.like_codes += RE2::FullMatch(cell, like_code) ? 1 : 0;
    counts.like_phrases += RE2::FullMatch(cell, like_phrase) ? 1 : 0;
  }
}

std::map<std::string, std::string> personal_data_screen::findings() const {
  std::map<std::string, std::string> contents;
  for (const auto& [column, counts] : columns_) {
    // A category repeats itself. Names, codes and remarks seldom do.
    const auto distinct = counts.distinct.size();
    const bool seldom_repeats = subject_ == row_subject::person && 2 * distinct > counts.cells;
    const bool is_individual = seldom_repeats && distinct >= distinct_cells_min;
    if (!counts.holds.empty()) {
      contents[column] = counts.holds;
    } else if (is_individual && 3 * counts.like_names > 2 * distinct) {
      contents[column] = "names";
    } else if (is_individual && 2 * counts.like_codes > distinct) {
      contents[column] = "a code for each person";
    } else if (seldom_repeats && 2 * counts.like_phrases > distinct) {
      contents[column] = "free text";
    }
  }
  return contents;
}

}  // namespace understudy::datasets
