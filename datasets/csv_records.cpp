#include "datasets/csv_records.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/grid.hpp"

namespace understudy::datasets {
namespace {

constexpr std::string_view separators = ",\t;|";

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

/// The rows that start within the first lines, if cells are separated by `separator`.
std::vector<grid_row> first_rows(std::span<const std::string_view> lines, char separator) {
  std::vector<grid_row> rows;
  for (std::size_t next = 0; next < std::min(lines.size(), title_rows_max + 1);) {
    const auto line = next + 1;
    cell_splitter splitter{separator};
    for (bool goes_on = true; goes_on;) {
      goes_on = splitter.add(lines[next++]) && splitter.within_row() && next < lines.size();
    }
    if (const auto cells = splitter.filled_cells(); !cells.empty()) {
      rows.push_back({line, {cells.begin(), cells.end()}, splitter.width()});
    }
  }
  return rows;
}

header_location locate_header(std::string_view head, const field_picker& picker) {
  const auto lines = split(head, '\n');
  header_location best;
  header_rank best_rank;
  for (const char separator : separators) {
    if (const auto header = find_header(first_rows(lines, separator), picker); header.rank > best_rank) {
      best_rank = header.rank;
      best = {header.line, separator};
    }
  }
  return best;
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
  csv_cursor cursor{text, locate_header(text.peek(), picker)};
  if (!cursor.advance()) {
    return;
  }
  cursor.take_as_header();
  grid_reader grid{text.file(), picker, visit};
  for (bool has_row = true; has_row; has_row = cursor.advance()) {
    grid.add(cursor.line(), cursor.cells(), cursor.width());
  }
  grid.finish();
}

}  // namespace understudy::datasets
