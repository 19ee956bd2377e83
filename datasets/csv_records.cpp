#include "datasets/csv_records.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

constexpr std::string_view separators = ",\t;|";
constexpr std::size_t title_lines_max = 30;

/// Divides lines into cells with libcsv. A quoted cell may go on over several lines.
class cell_splitter {
public:
  explicit cell_splitter(char separator) {
    ensure(csv_init(&parser_, strict) == 0, "libcsv starts");
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, std::size_t{1} << 16);
  }
  cell_splitter(const cell_splitter&) = delete;
  cell_splitter& operator=(const cell_splitter&) = delete;
  ~cell_splitter() { csv_free(&parser_); }

  /// False if a quoted cell goes on after its closing quote.
  bool add(std::string_view line) {
    if (!within_row_) {
      cells_.clear();
    }
    within_row_ = true;
    for (auto rest = feed(line); !rest.empty(); rest = feed(rest.substr(1))) {
      if (parser_.quoted != 0) {
        return false;
      }
      // A quote in an unquoted cell, as in 5" nails, is literal text.
      csv_set_opts(&parser_, CSV_REPALL_NL);
      feed(rest.substr(0, 1));
      csv_set_opts(&parser_, strict);
    }
    if (!line.ends_with('\n')) {
      feed("\n");
    }
    return true;
  }

  bool within_row() const { return within_row_; }

  /// Without the empty cells at the end, which spreadsheets add and drop freely.
  std::span<const std::string> filled_cells() const {
    const auto last =
        std::ranges::find_if(cells_ | std::views::reverse, [](auto& cell) { return !trim(cell).empty(); });
    return {cells_.begin(), last.base()};
  }

  std::size_t width() const { return cells_.size(); }

private:
  static constexpr unsigned char strict = CSV_STRICT | CSV_REPALL_NL;

  /// Returns the rest of `text` from where libcsv stopped.
  std::string_view feed(std::string_view text) {
    const auto on_cell = [](void* bytes, std::size_t size, void* self) {
      if (auto& cells = static_cast<cell_splitter*>(self)->cells_; cells.size() <= row_columns_max) {
        cells.emplace_back(static_cast<const char*>(bytes), size);
      }
    };
    const auto on_row = [](int, void* self) { static_cast<cell_splitter*>(self)->within_row_ = false; };
    return text.substr(csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this));
  }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool within_row_ = false;
};

struct header_location {
  std::size_t line = 1;
  char separator = ',';
};

/// Higher for a likelier header. A title or a row of group names has fewer cells than the header below it,
/// and a row of data may hold a column's name by chance.
auto rank_as_header(std::span<const std::string> cells, const field_picker& picker) {
  const auto fields = picker.fields_among(cells);
  const bool several = cells.size() > 1;
  if (fields == 0 || !several) {
    return std::tuple{std::size_t{0}, fields > 0, several, std::ptrdiff_t{0}};
  }
  // The index of a data frame has no name, so the first cell is not counted.
  return std::tuple{fields, true,
                    std::ranges::none_of(cells, [](auto& cell) { return parse_number(cell).has_value(); }),
                    std::ranges::count_if(cells.subspan(1), [](auto& cell) { return !trim(cell).empty(); })};
}

/// If no line names a wanted column, the first that has several cells is the header, for the message to
/// quote.
header_location find_header(std::string_view head, const field_picker& picker) {
  auto lines = split(head, '\n');
  lines.resize(std::min(lines.size(), title_lines_max + 1));
  header_location best;
  std::tuple<decltype(rank_as_header({}, picker)), std::size_t, std::size_t> best_rank;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const char separator : separators) {
      cell_splitter splitter{separator};
      splitter.add(lines[i]);
      const auto cells = splitter.filled_cells();
      const std::tuple rank{rank_as_header(cells, picker), lines.size() - i, cells.size()};
      if (!cells.empty() && rank > best_rank) {
        best_rank = rank;
        best = {i + 1, separator};
      }
    }
  }
  return best;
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

/// Why a row that a spreadsheet or a survey tool added is not data, or "".
std::string_view row_problem(std::span<const std::string> cells, std::size_t width) {
  if (cells.front().starts_with(R"({"ImportId":)")) {
    return "the row is a heading from Qualtrics. Remove it and the one above, so that one header is left.";
  }
  return is_summary(cells, width)
             ? "the row looks like a total of the others. Remove it or, if it is data, rename it."
             : "";
}

/// Reads whole rows, and refuses the file if its quotes do not pair up.
class csv_cursor {
public:
  csv_cursor(text_stream& text, header_location header)
      : text_{text}, splitter_{header.separator}, is_tab_separated_{header.separator == '\t'} {
    for (; lines_read_ + 1 < header.line; ++lines_read_) {
      text_.next_line();
    }
  }

  /// Call this when the current row is the header.
  void take_as_header() { header_width_ = width(); }

  /// Moves to the next row that is not blank. False at the end.
  bool advance() {
    while (read_row()) {
      if (!cells().empty() && (cells().size() > 1 || !is_code_fence(cells().front()))) {
        return true;
      }
    }
    return false;
  }

  std::span<const std::string> cells() const { return splitter_.filled_cells(); }
  std::size_t width() const { return splitter_.width(); }
  std::size_t line() const { return row_line_; }

private:
  bool read_row() {
    row_line_ = lines_read_ + 1;
    for (std::size_t bytes = 0; bytes == 0 || splitter_.within_row();) {
      auto line = next_line();
      ++lines_read_;
      if (bytes == 0 && line.starts_with(byte_order_mark)) {  // Left by concatenating files.
        line.remove_prefix(byte_order_mark.size());
      }
      bytes += line.size();
      if (bytes == 0) {
        return false;
      }
      if (bytes == line.size() && is_tab_separated_ && contains(line, "\"")) {
        line = with_bare_quotes_escaped(line);
      }
      if (line.empty() || bytes > row_bytes_max || !splitter_.add(line)) {
        refuse(text_.file(), row_line_,
               "a quote opens in this row and is not closed at the end of its cell. Close it, and double "
               "every quote within the cell.");
      }
    }
    if (width() > row_columns_max) {
      refuse(text_.file(), row_line_,
             fmt::format("the row has more than {} columns. Remove those not needed.", row_columns_max));
    }
    return true;
  }

  std::string_view next_line() {
    if (!line_ahead_) {
      return text_.next_line();
    }
    return current_line_ = *std::exchange(line_ahead_, std::nullopt);
  }

  bool has_every_column(std::string_view line) const {
    return std::cmp_equal(std::ranges::count(line, '\t') + 1, header_width_);
  }

  /// Many programs write tabs and never quote, so a review may simply start with a quote. A line is of that
  /// kind if it has just the header's columns, and a cell opens a quote that does not close at the cell's
  /// end. In the last column that may also start a cell of several lines, so the next line has to be a whole
  /// row too.
  std::string_view with_bare_quotes_escaped(std::string_view line) {
    static const RE2 well_quoted{R"(\s*"(?:[^"]|"")*"\s*|\s*(?:[^"\s].*)?\s*)"};
    static const RE2 left_open{R"(\s*"(?:[^"]|"")*)"};
    const auto is_bare = [](std::string_view cell) {
      return !RE2::FullMatch({cell.data(), cell.size()}, well_quoted);
    };
    auto cells = split(line, '\t');
    if (!has_every_column(line) || std::ranges::none_of(cells, is_bare)) {
      return line;
    }
    const std::string saved_line{line};
    cells = split(saved_line, '\t');
    if (std::ranges::count_if(cells, is_bare) == 1 &&
        RE2::FullMatch({cells.back().data(), cells.back().size()}, left_open)) {
      line_ahead_ = text_.next_line();
      if (!line_ahead_->empty() && !has_every_column(*line_ahead_)) {
        return current_line_ = saved_line;
      }
    }
    std::vector<std::string> quoted;
    for (const auto cell : cells) {
      auto& text = quoted.emplace_back(trim(cell));
      RE2::GlobalReplace(&text, "\"", "\"\"");
      text = fmt::format("\"{}\"", text);
    }
    return current_line_ = join(quoted, "\t") + '\n';
  }

  text_stream& text_;
  cell_splitter splitter_;
  bool is_tab_separated_;
  std::size_t header_width_ = 0;
  std::string current_line_;
  std::optional<std::string> line_ahead_;
  std::size_t lines_read_ = 0;
  std::size_t row_line_ = 0;
};

}  // namespace

void read_csv_records(text_stream& text, field_picker& picker, const record_visitor& visit) {
  csv_cursor cursor{text, find_header(text.peek(), picker)};
  if (!cursor.advance()) {
    return;
  }
  const std::vector header(cursor.cells().begin(), cursor.cells().end());
  const auto width = cursor.width();
  cursor.take_as_header();
  const auto width_needed = picker.expect({.line = cursor.line(), .names = header});
  while (cursor.advance()) {
    const auto cells = cursor.cells();
    if (cells.size() > width || cursor.width() < width_needed) {
      refuse(text.file(), cursor.line(),
             fmt::format("the row has {}, but the header has {}. Put quotes around any cell that holds a "
                         "separator or a line break, and remove lines that are not rows.",
                         counted(cursor.width(), "field"), width));
    }
    if (const auto mistake = row_problem(cells, header.size()); !mistake.empty()) {
      refuse(text.file(), cursor.line(), mistake);
    }
    if (!std::ranges::equal(cells, header)) {  // Concatenated files repeat their header.
      visit({.line = cursor.line(), .names = header, .values = cells});
    }
  }
}

}  // namespace understudy::datasets
