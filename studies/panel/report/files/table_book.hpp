#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/workbook.hpp"

namespace understudy::panel {

/// The styles that the sheets share.
namespace cell_styles {
inline const report::cell_style title{.font_size = 12, .is_bold = true};
inline const report::cell_style note{.colour = report::cell_style::ink::grey};
inline const report::cell_style link{.colour = report::cell_style::ink::blue};
inline const report::cell_style heading{.is_bold = true, .is_shaded = true};
inline const report::cell_style figure_heading{.is_bold = true, .is_centred = true, .is_shaded = true};
}  // namespace cell_styles

/// A number in that format, or a dash if there is none.
report::sheet_cell figure_cell(std::optional<double> value, std::string number_format);
report::sheet_cell count_cell(std::size_t count);

struct table_heading {
  std::string title;
  /// Such as its concept and its point of a sweep. Empty ones are left out.
  std::vector<std::string> about;
  /// Lines below the title, such as its base.
  std::vector<std::string> notes;
};

/// A workbook of numbered tables, whose first sheet lists them with links.
class table_book {
public:
  static constexpr std::size_t cover_columns = 4;

  /// `cover` is the rows above the list.
  explicit table_book(const std::vector<report::sheet_row>& cover);

  /// Lists the table and writes its heading. The caller adds its rows to the sheet that is returned, which is
  /// made when a table first names it.
  report::workbook::sheet& begin_table(const report::sheet_layout& layout, const table_heading& heading);
  void save(report::export_file file) { book_.save(std::move(file)); }

private:
  report::workbook book_;
  report::workbook::sheet& contents_;
  report::sheet_row_place list_start_;
  std::map<std::string, report::workbook::sheet*> sheets_;
  std::size_t tables_ = 0;
};

}  // namespace understudy::panel
