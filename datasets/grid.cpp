#include "datasets/grid.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

bool has_text(const std::string& cell) {
  return !trim(cell).empty();
}

/// A title or a row of group names has fewer cells than the header below it, and a row of data may hold a
/// column's name by chance.
auto rank_cells(std::span<const std::string> cells, const field_picker& picker) {
  const auto fields = picker.fields_among(cells);
  const bool several = cells.size() > 1;
  if (fields == 0 || !several) {
    return std::tuple{std::size_t{0}, fields > 0, several, std::ptrdiff_t{0}};
  }
  // The index of a data frame has no name, so the first cell is not counted.
  return std::tuple{fields, true,
                    std::ranges::none_of(cells, [](auto& cell) { return parse_number(cell).has_value(); }),
                    std::ranges::count_if(cells.subspan(1), has_text)};
}

/// With no column's name to go by, the header is the first row that is not much narrower than the others.
/// Rows above it count as titles only if most rows below it have its width.
header_choice header_by_shape(std::span<const grid_row> rows, const field_picker& picker) {
  const auto widest = std::ranges::max(rows, {}, [](auto& each) { return each.cells.size(); }).cells.size();
  const auto alike = [&](auto header) {
    return std::ranges::count(header, rows.end(), header->width, &grid_row::width);
  };
  auto header = std::ranges::find_if(rows, [&](auto& each) { return 2 * each.cells.size() > widest; });
  if (2 * (alike(header) - 1) < rows.end() - header) {
    header = rows.begin();
  }
  const bool several = header->cells.size() > 1;
  return {header->line, {1, rank_cells(header->cells, picker), several ? alike(header) : 0, 0, widest}};
}

/// In a file that needs no id, "user" or "ID" may be somebody's answer. It is if a row above has a different
/// name for every column, unless it starts its row and is plainly an id's name.
std::size_t line_of_header_above(std::span<const grid_row> rows, const grid_row& named,
                                 const field_picker& picker) {
  const auto first_cell = std::span{named.cells}.first(1);
  if (picker.fields_among(first_cell) > 0 && column_key(first_cell[0]).ends_with("id")) {
    return named.line;
  }
  return std::ranges::find_if(rows,
                              [&](const grid_row& each) {
                                const std::set<std::string_view> names(each.cells.begin(), each.cells.end());
                                return &each == &named ||
                                       (names.size() == each.cells.size() &&
                                        names.size() >= std::max<std::size_t>(named.cells.size(), 2) &&
                                        std::all_of(each.cells.begin() + 1, each.cells.end(), has_text));
                              })
      ->line;
}

/// Whether it has a label such as "Total", and then nothing but numbers. A word that may as well be an answer
/// or a name counts only if the row also has gaps.
bool is_summary(std::span<const std::string> cells, std::size_t width) {
  static const RE2 total{
      R"((?i)\s*((grand |sub[- ]?)?total[es]?|gesamt(summe|ergebnis)?|totaal|合計|総計|小計)\s*[:：]?\s*)"};
  static const RE2 other{R"((?i)\s*(sum|summe|count|average|avg|mean|median|計|平均)\s*[:：]?\s*)"};
  static const RE2 number_cell{
      R"(\s*([-($€£¥￥ ]*\d[\d.,' \x{A0}\x{202F}]*(E[-+]\d+)?[%)€円 ]*|#[A-Z/0]+[!?]?|-)?\s*)"};
  constexpr std::size_t label_bytes_max = 16;
  const auto is_blank = [](const std::string& cell) { return trim(cell).empty(); };
  const auto label = std::ranges::find_if_not(cells, is_blank);
  const std::span rest{label + 1, cells.end()};
  if (rest.empty() || label->size() > label_bytes_max) {
    return false;
  }
  const bool has_gaps = cells.size() < width || std::ranges::any_of(cells, is_blank);
  return (RE2::FullMatch(*label, total) || (has_gaps && RE2::FullMatch(*label, other))) &&
         std::ranges::all_of(rest, [](auto& cell) { return RE2::FullMatch(cell, number_cell); });
}

}  // namespace

header_choice find_header(std::span<const grid_row> rows, const field_picker& picker) {
  header_choice best;
  const grid_row* header = nullptr;
  std::size_t widest_above = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& [line, cells, width] = rows[i];
    // Only titles may stand above a survey tool's headings.
    const auto heading_rows = cells.size() > widest_above ? count_heading_rows(rows.subspan(i)) : 1;
    widest_above = std::max(widest_above, cells.size());
    const header_rank rank{heading_rows, rank_cells(cells, picker), 0, std::string::npos - line,
                           cells.size()};
    if (heading_rows > 1) {
      return {line, rank};
    }
    if (rank > best.rank) {
      best = {line, rank};
      header = &rows[i];
    }
  }
  if (header == nullptr || !picker.may_number_rows()) {
    return best;
  }
  return picker.fields_among(header->cells) == 0
             ? header_by_shape(rows, picker)
             : header_choice{line_of_header_above(rows, *header, picker), best.rank};
}

void grid_reader::add(std::size_t line, std::span<const std::string> cells, std::size_t width) {
  if (heading_rows_ > 0) {
    visit_row(line, cells, width);
    return;
  }
  first_rows_.push_back({line, {cells.begin(), cells.end()}, width});
  if (first_rows_.size() == heading_rows_max) {
    take_headings();
  }
}

void grid_reader::finish() {
  if (heading_rows_ == 0 && !first_rows_.empty()) {
    take_headings();
  }
}

void grid_reader::take_headings() {
  heading_rows_ = count_heading_rows(first_rows_);
  const auto& header = first_rows_.front();
  width_needed_ =
      picker_.expect(heading_rows_ > 1 ? merge_headings(first_rows_) : headings{header.cells}, header.line);
  names_ = picker_.names();
  width_ = std::max(header.width, names_.size());
  for (const auto& [line, cells, width] : std::span{first_rows_}.subspan(heading_rows_)) {
    visit_row(line, cells, width);
  }
}

void grid_reader::visit_row(std::size_t line, std::span<const std::string> cells, std::size_t width) const {
  // Concatenated files repeat their headings.
  if (std::ranges::any_of(std::span{first_rows_}.first(heading_rows_), [&](const grid_row& heading) {
        return std::ranges::equal(cells, heading.cells);
      })) {
    return;
  }
  if (cells.size() > width_ || width < width_needed_) {
    refuse(file_, line,
           fmt::format("the row has {}, but the header has {}. Put quotes around any cell that holds a "
                       "separator or a line break, and remove lines that are not rows.",
                       counted(width, "field"), width_));
  }
  if (is_import_ids(cells)) {
    refuse(file_, line,
           "the row is a heading from Qualtrics. Remove it, and any other headings among the rows.");
  }
  if (is_summary(cells, names_.size())) {
    refuse(file_, line, "the row looks like a total of the others. Remove it or, if it is data, rename it.");
  }
  visit_({.line = line, .names = names_, .values = cells});
}

}  // namespace understudy::datasets
