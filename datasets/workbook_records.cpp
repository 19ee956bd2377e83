#include "datasets/workbook_records.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/grid.hpp"
#include "datasets/number_format.hpp"
#include "datasets/xml_archive.hpp"

namespace understudy::datasets {
namespace {

/// Parts other than sheets are held in memory.
constexpr std::uint64_t index_part_bytes_max = std::uint64_t{32} << 20;
constexpr std::uint64_t shared_strings_bytes_max = std::uint64_t{256} << 20;

/// The number at the start of `digits`, or `otherwise`.
std::size_t index_in(std::string_view digits, std::size_t otherwise) {
  std::from_chars(digits.data(), digits.data() + digits.size(), otherwise);
  return otherwise;
}

/// Joins the runs of a string, without the phonetic guide that Japanese Excel adds.
class rich_text {
public:
  void open(std::string_view name) { within_guide_ |= name == "rPh"; }

  void close(std::string_view name, const std::string& text) {
    within_guide_ &= name != "rPh";
    if ((name == "t" && !within_guide_) || name == "v") {
      // What is cut is past the limit on a row, so the row is refused.
      text_.append(text, 0, row_bytes_max + 1 - text_.size());
    }
  }

  /// Control characters, which XML cannot hold, are written as _x000D_, and a literal "_x" as _x005F_x.
  std::string take() {
    static const RE2 line_end{"(_x000D_|\r)\n?|_x000A_"};
    static const RE2 escape{"_x005F(_)|_x00[01][0-9A-F]_"};
    if (contains(text_, "_x00") || contains(text_, "\r")) {
      RE2::GlobalReplace(&text_, line_end, "\n");
      RE2::GlobalReplace(&text_, escape, R"(\1)");
    }
    return std::exchange(text_, {});
  }

private:
  std::string text_;
  bool within_guide_ = false;
};

/// What the sheets share.
struct workbook {
  explicit workbook(const data_file& source) : file{source}, archive{source} {
    if (!archive.has_part("xl/workbook.xml")) {
      throw input_error{
          "{} is a zip archive, but not an .xlsx workbook. Unzip it, or save it as .xlsx or CSV UTF-8.",
          file.name};
    }
    std::map<std::string, std::string> parts_by_id;
    std::map<std::string, std::string> parts_by_type;
    archive.read("xl/_rels/workbook.xml.rels", index_part_bytes_max, {[&](const xml_tag& tag) {
                   const auto target = tag["Target"];
                   const auto type = tag["Type"].substr(tag["Type"].rfind('/') + 1);
                   auto& part = type == "worksheet" ? parts_by_id[std::string{tag["Id"]}]
                                                    : parts_by_type[std::string{type}];
                   part =
                       target.starts_with('/') ? std::string{target.substr(1)} : fmt::format("xl/{}", target);
                 }});
    archive.read("xl/workbook.xml", index_part_bytes_max, {[&](const xml_tag& tag) {
                   if (tag.name == "workbookPr") {
                     counts_from_1904 |= tag["date1904"] == "1" || tag["date1904"] == "true";
                   } else if (tag.name == "sheet" && (tag["state"].empty() || tag["state"] == "visible")) {
                     if (auto part = parts_by_id.extract(std::string{tag["id"]})) {
                       sheets.push_back(std::move(part.mapped()));
                     }
                   }
                 }});
    read_styles(parts_by_type["styles"]);
    read_strings(parts_by_type["sharedStrings"]);
  }

  void read_styles(const std::string& part) {
    if (part.empty()) {
      return;
    }
    std::map<std::size_t, number_format> custom;
    bool within_cell_styles = false;
    archive.read(
        part, index_part_bytes_max,
        {[&](const xml_tag& tag) {
           const auto id = index_in(tag["numFmtId"], 0);
           if (tag.name == "numFmt" && formats.empty()) {
             custom.emplace(id, number_format{std::string{tag["formatCode"]}});
           } else if (tag.name != "xf") {
             within_cell_styles |= tag.name == "cellXfs";
           } else if (within_cell_styles) {
             formats.push_back(custom.contains(id) ? custom[id] : number_format::built_in(id));
           }
         },
         [&](std::string_view name, const std::string&) { within_cell_styles &= name != "cellXfs"; }});
  }

  void read_strings(const std::string& part) {
    if (part.empty() || !archive.has_part(part)) {
      return;
    }
    rich_text text;
    archive.read(part, shared_strings_bytes_max,
                 {[&](const xml_tag& tag) { text.open(tag.name); },
                  [&](std::string_view name, const std::string& piece) {
                    text.close(name, piece);
                    if (name == "si") {
                      strings += text.take();
                      string_starts.push_back(static_cast<std::uint32_t>(strings.size()));
                    }
                  }});
  }

  std::string shared_string(std::size_t index) const {
    if (index >= string_starts.size() - 1) {
      archive.refuse_damaged("a cell's text is missing");
    }
    return strings.substr(string_starts[index], string_starts[index + 1] - string_starts[index]);
  }

  const data_file& file;
  xml_archive archive;
  /// The parts of the visible sheets, in order.
  std::vector<std::string> sheets;
  /// For each style.
  std::vector<number_format> formats;
  std::string strings;
  std::deque<std::uint32_t> string_starts{0};
  bool counts_from_1904 = false;
};

/// Streams the rows of a sheet that are not blank.
class sheet_reader {
public:
  /// `visit` returns whether to go on.
  sheet_reader(workbook& book, std::function<bool(const grid_row&)> visit)
      : book_{book}, visit_{std::move(visit)} {}

  void read(const std::string& part) {
    book_.archive.read(part, std::numeric_limits<std::uint64_t>::max(),
                       {[this](const xml_tag& tag) { open(tag); },
                        [this](std::string_view name, const std::string& text) { close(name, text); },
                        [this] { return has_enough_; }});
  }

private:
  void open(const xml_tag& tag) {
    text_.open(tag.name);
    if (tag.name == "row") {
      row_.line = index_in(tag["r"], row_.line + 1);
      row_.cells.clear();
      row_bytes_ = 0;
      column_ = 0;
    } else if (tag.name == "c") {
      column_ = column_in(tag["r"]);
      type_ = tag["t"];
      style_ = index_in(tag["s"], 0);
      has_formula_ = false;
      text_ = {};
    }
    has_formula_ |= tag.name == "f";
  }

  /// Counting from 1, for a reference such as "AB12". A cell without one follows the last.
  std::size_t column_in(std::string_view reference) const {
    std::size_t column = 0;
    for (const char letter : reference.substr(0, 4)) {
      column = letter >= 'A' && letter <= 'Z' ? 26 * column + (letter - 'A' + 1) : column;
    }
    return column == 0 ? column_ + 1 : column;
  }

  void close(std::string_view name, const std::string& text) {
    if (has_enough_) {
      return;
    }
    text_.close(name, text);
    if (name == "c") {
      add_cell(shown(text_.take()));
    } else if (name == "row" && !row_.cells.empty()) {
      book_.archive.count_unpacked(row_bytes_ + row_.cells.size());
      has_enough_ = !visit_(row_);
    }
  }

  std::string shown(std::string value) const {
    if (value.empty() && has_formula_ && type_ != "str") {
      refuse(book_.file, row_.line,
             fmt::format("the formula in column {} has no saved result. Open the workbook in a spreadsheet "
                         "program, and save it.",
                         column_));
    }
    if (value.empty()) {
      return value;
    }
    if (type_ == "s") {
      return book_.shared_string(index_in(value, std::string::npos));
    }
    if (type_ == "b") {
      return value == "0" || value == "false" ? "FALSE" : "TRUE";
    }
    const auto number = type_.empty() || type_ == "n" ? parse_number(value) : std::nullopt;
    const auto format = style_ < book_.formats.size() ? book_.formats[style_] : number_format{};
    return number ? format.text_of(*number, book_.counts_from_1904) : value;
  }

  void add_cell(std::string text) {
    if (trim(text).empty()) {
      return;
    }
    row_bytes_ += text.size();
    if (column_ == 0 || column_ > row_columns_max || row_bytes_ > row_bytes_max) {
      refuse(book_.file, row_.line,
             fmt::format("the row has more than {} columns or {} MiB. Remove the columns not needed.",
                         row_columns_max, row_bytes_max >> 20));
    }
    row_.cells.resize(std::max(row_.cells.size(), column_));
    row_.cells[column_ - 1] = std::move(text);
  }

  workbook& book_;
  std::function<bool(const grid_row&)> visit_;
  /// Every row of a sheet has all the columns.
  grid_row row_{.width = row_columns_max};
  std::size_t row_bytes_ = 0;
  rich_text text_;
  std::size_t column_ = 0;
  std::string type_;
  std::size_t style_ = 0;
  bool has_formula_ = false;
  bool has_enough_ = false;
};

struct sheet_head {
  std::string part;
  std::vector<grid_row> rows;
};

/// The first sheet with two rows of several cells. A single column may be a cover or notes, so it comes
/// second.
sheet_head find_table(workbook& book) {
  sheet_head single_column;
  for (const auto& part : book.sheets) {
    sheet_head head{part};
    sheet_reader{book,
                 [&](const grid_row& each) {
                   head.rows.push_back(each);
                   return head.rows.size() <= title_rows_max;
                 }}
        .read(part);
    const auto has_several = [](const grid_row& each) {
      return each.cells.size() - std::ranges::count(each.cells, "") > 1;
    };
    if (std::ranges::count_if(head.rows, has_several) > 1) {
      return head;
    }
    if (single_column.rows.empty() && head.rows.size() > 1) {
      single_column = std::move(head);
    }
  }
  return single_column;
}

}  // namespace

void read_workbook_records(const data_file& file, field_picker& picker, const record_visitor& visit) {
  workbook book{file};
  const auto head = find_table(book);
  if (head.rows.empty()) {
    return;
  }
  const auto header_line = find_header(head.rows, picker).line;
  grid_reader grid{file, picker, visit};
  sheet_reader{book,
               [&](const grid_row& each) {
                 if (each.line >= header_line) {
                   grid.add(each.line, each.cells, each.width);
                 }
                 return true;
               }}
      .read(head.part);
  grid.finish();
}

}  // namespace understudy::datasets
