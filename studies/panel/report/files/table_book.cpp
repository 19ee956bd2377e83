#include "studies/panel/report/files/table_book.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace understudy::panel {
namespace {

/// How many columns a table's title and notes cover: enough for about 100 characters.
std::size_t heading_span_in(const report::sheet_layout& layout) {
  std::size_t span = 0;
  double width = 0;
  while (width < 100) {
    width += layout.widths[std::min(span++, layout.widths.size() - 1)];
  }
  return span;
}

}  // namespace

report::sheet_cell figure_cell(std::optional<double> value, std::string number_format) {
  report::sheet_cell cell{"–", {.number_format = std::move(number_format), .is_centred = true}};
  if (value) {
    cell.value = *value;
  }
  return cell;
}

report::sheet_cell count_cell(std::size_t count) {
  return figure_cell(static_cast<double>(count), "#,##0");
}

table_book::table_book(const std::vector<report::sheet_row>& cover)
    : contents_{book_.add_sheet({"Contents", {16, 64, 30, 16}})} {
  for (const auto& row : cover) {
    contents_.add_row(row);
  }
  list_start_ = contents_.add_row({{"Table", cell_styles::heading},
                                   {"Title", cell_styles::heading},
                                   {"About", cell_styles::heading},
                                   {"Sheet", cell_styles::heading}});
}

report::workbook::sheet& table_book::begin_table(const report::sheet_layout& layout,
                                                 const table_heading& heading) {
  auto& sheet = sheets_[layout.name];
  if (sheet == nullptr) {
    sheet = &book_.add_sheet(layout);
    sheet->add_row({{"Back to the contents", cell_styles::link, 1, list_start_}});
  }
  auto parts = heading.about;
  std::erase(parts, "");
  const auto about = join(parts, "; ");
  const auto name = fmt::format("Table {}", ++tables_);
  const auto span = heading_span_in(layout);

  sheet->add_row();
  const auto place = sheet->add_row({{fmt::format("{}. {}", name, heading.title), cell_styles::title, span}});
  if (!about.empty()) {
    sheet->add_row({{about, {.is_bold = true}, span}});
  }
  for (const auto& note : heading.notes) {
    sheet->add_row({{note, cell_styles::note, span}});
  }
  contents_.add_row({{name, cell_styles::link, 1, place}, {heading.title}, {about}, {place.sheet}});
  return *sheet;
}

}  // namespace understudy::panel
