#include "datasets/headings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/html.hpp"

namespace understudy::datasets {
namespace {

/// SurveyMonkey's question is repeated in the name of each of its columns.
constexpr std::size_t question_bytes_max = 1000;

std::string_view heading_at(std::span<const std::string> cells, std::size_t column) {
  return column < cells.size() ? trim(cells[column]) : std::string_view{};
}

/// On one line, and without HTML.
std::string readable(std::string_view heading) {
  static const RE2 spaces{R"([\s\x{A0}]+)"};
  auto text = plain_text(heading);
  RE2::GlobalReplace(&text, spaces, " ");
  return trimmed(std::move(text));
}

bool has_heading(std::span<const std::string> names, const RE2& key) {
  return std::ranges::any_of(names, [&](auto& name) { return RE2::FullMatch(column_key(name), key); });
}

bool is_legacy_qualtrics(std::span<const std::string> first, std::span<const std::string> second) {
  return heading_at(first, 0) == "V1" && column_key(heading_at(second, 0)) == "responseid";
}

/// The second row is in the user's language, so it shows by having words where a response has numbers.
bool is_qualtrics(std::span<const std::string> first, std::span<const std::string> second) {
  static const RE2 numeric{"startdate|enddate|recordeddate|progress|durationinseconds"};
  std::size_t with_words = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const auto key = column_key(first[i]);
    const auto below = heading_at(second, i);
    if (key == "responseid" && column_key(below) == key) {
      return true;
    }
    const bool has_words = !is_missing(below) && below.find_first_of("0123456789") == std::string_view::npos;
    with_words += has_words && RE2::FullMatch(key, numeric) ? 1 : 0;
  }
  static const RE2 distinctive{"recordeddate|durationinseconds|responseid"};
  return with_words >= 3 && has_heading(first, distinctive);
}

bool is_survey_monkey(std::span<const std::string> first, std::span<const std::string> second) {
  if (column_key(heading_at(first, 0)) != "respondentid" || !heading_at(second, 0).empty()) {
    return false;
  }
  for (std::size_t i = 1; i < second.size(); ++i) {
    if (is_response_mark(second[i]) || (heading_at(first, i).empty() && !heading_at(second, i).empty())) {
      return true;
    }
  }
  return false;
}

/// A question stands over the first of its columns, and each of them has an option or a grid's row below.
headings survey_monkey_headings(std::span<const std::string> first, std::span<const std::string> second) {
  headings columns;
  columns.names.resize(std::max(first.size(), second.size()));
  std::string question;
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    const auto part = readable(heading_at(second, i));
    if (!heading_at(first, i).empty()) {
      question = abbreviate(readable(first[i]), question_bytes_max);
    } else if (part.empty()) {
      continue;
    }
    const std::string_view separator = question.ends_with(':') ? " " : ": ";
    columns.names[i] =
        part.empty() || is_response_mark(part) ? question : fmt::format("{}{}{}", question, separator, part);
  }
  return columns;
}

/// Codes stand over the questions' texts.
headings qualtrics_headings(std::span<const std::string> codes, std::span<const std::string> texts) {
  headings columns;
  columns.names.resize(std::max(codes.size(), texts.size()));
  columns.labels.resize(columns.names.size());
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    const std::string code{heading_at(codes, i)};
    const auto text = readable(heading_at(texts, i));
    columns.names[i] = code.empty() ? text : code;
    columns.labels[i] = text;
  }
  return columns;
}

void number_repeated_names(std::vector<std::string>& names) {
  std::map<std::string, std::size_t> counts;
  for (auto& name : names) {
    const std::string plain{trim(name)};
    auto& count = counts[ascii_lower(plain)];
    if (plain.empty() || ++count == 1) {
      continue;
    }
    name = fmt::format("{} ({})", plain, count);
    while (!counts.emplace(ascii_lower(name), 1).second) {
      name = fmt::format("{} ({})", plain, ++count);
    }
  }
}

/// Whether Qualtrics has added the column to a question: its timing, its display order or the browser.
bool is_about_display(const std::string& name, std::string_view label) {
  static const RE2 timing_or_order{
      R"(_(First.?Click|Last.?Click|Page.?Submit|Click.?Count)$|_DO(_|$)|^DO-[A-Z]+-)"};
  static const RE2 browser_name{"_(Browser|Version|Operating.System|Resolution|User.Agent)$"};
  static const RE2 browser_label{"- ?(Browser|Version|Operating System|Resolution|User Agent)$"};
  return RE2::PartialMatch(name, timing_or_order) ||
         (RE2::PartialMatch(name, browser_name) && RE2::PartialMatch(label, browser_label));
}

void mark_metadata(headings& columns) {
  static const RE2 anywhere{
      "respon(se|dent)id|responseset|collectorid|recordeddate|durationinseconds|ipaddress|userlanguage"
      "|recipient(lastname|firstname|email)|external(data)?reference|location(latitude|longitude|accuracy)"
      "|distributionchannel|q(recaptcha|relevantid|ballotbox|totalduration|datapolicy|duplicaterespondent)."
      "*"};
  // A question may have one of these names too, but the tool's own columns come first.
  static const RE2 leading{
      R"((start|end)date|date(created|modified)|status|progress|finished|(first|last)?name|emailaddress)"
      R"(|custom(data)?\d*)"};
  // Qualtrics' legacy layout numbers its own columns, and names them in their labels.
  static const RE2 legacy_code{R"(V\d+)"};
  number_repeated_names(columns.names);
  columns.is_metadata.resize(columns.names.size());
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    const auto& name = columns.names[i];
    const auto label = heading_at(columns.labels, i);
    const auto key = column_key(RE2::FullMatch(name, legacy_code) ? label : name);
    const bool is_leading = i == 0 || columns.is_metadata[i - 1] || columns.names[i - 1].empty();
    columns.is_metadata[i] = RE2::FullMatch(key, anywhere) || (is_leading && RE2::FullMatch(key, leading)) ||
                             is_about_display(name, label);
  }
}

}  // namespace

bool is_import_ids(std::span<const std::string> cells) {
  return std::ranges::any_of(cells.first(std::min<std::size_t>(cells.size(), 2)),
                             [](const std::string& cell) {
                               return cell.starts_with(R"({"ImportId":)") || cell.starts_with("{'ImportId':");
                             });
}

bool is_response_mark(const std::string& cell) {
  return trim(cell) == "Response" || trim(cell) == "Open-Ended Response";
}

std::size_t count_heading_rows(std::span<const grid_row> rows) {
  if (rows.size() < 2 || rows[0].cells.size() < 2) {
    return 1;
  }
  const auto& first = rows[0].cells;
  const auto& second = rows[1].cells;
  if (rows.size() > 2 && is_import_ids(rows[2].cells) && first.size() >= rows[2].cells.size()) {
    return 3;
  }
  const bool has_second = is_import_ids(second) || is_legacy_qualtrics(first, second) ||
                          is_survey_monkey(first, second) || (first != second && is_qualtrics(first, second));
  return has_second ? 2 : 1;
}

headings merge_headings(std::span<const grid_row> rows) {
  const auto& first = rows[0].cells;
  const auto second = is_import_ids(rows[1].cells) ? std::span<const std::string>{} : rows[1].cells;
  auto columns = is_survey_monkey(first, second) ? survey_monkey_headings(first, second)
                                                 : qualtrics_headings(first, second);
  mark_metadata(columns);
  return columns;
}

void recognise_export(headings& columns) {
  static const RE2 of_survey_tool{
      "recordeddate|durationinseconds|distributionchannel|responseset|collectorid"};
  static const RE2 of_response{"respon(se|dent)id|startdate"};
  static const RE2 of_google_forms{
      "Timestamp|Zeitstempel|Horodateur|Marca temporal|Carimbo de data/hora|タイムスタンプ"};
  if (is_legacy_qualtrics(columns.names, columns.labels) ||
      (has_heading(columns.names, of_survey_tool) && has_heading(columns.names, of_response))) {
    mark_metadata(columns);
  } else if (RE2::FullMatch(heading_at(columns.names, 0), of_google_forms)) {
    number_repeated_names(columns.names);
    columns.is_metadata = {true, column_key(heading_at(columns.names, 1)) == "emailaddress"};
  }
}

}  // namespace understudy::datasets
