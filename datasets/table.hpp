#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace understudy::datasets {

/// A file with a longer row, a wider row or deeper nesting is refused.
inline constexpr std::size_t row_bytes_max = std::size_t{16} << 20;
inline constexpr std::size_t row_columns_max = 16'384;
inline constexpr std::size_t row_depth_max = 64;

/// A user's file. Its content says what format it has.
struct data_file {
  std::filesystem::path path;
  /// What the user called it, for messages.
  std::string name;
};

/// From a field's name to the user's column, as given in `[data.columns]`.
using column_map = std::map<std::string, std::string>;

/// A value to read from every row.
struct field {
  /// Its key in `[data.columns]`.
  std::string name;
  /// What files call it, best first. Case, spaces and punctuation do not matter.
  std::vector<std::string> usual_columns;
  bool required = false;
};

/// A well-known kind of file that has a row on each line, and neither a header nor quotes.
struct headerless_form {
  /// A regular expression that every line matches. The first line shows that a file has this form.
  std::string line_pattern;
  std::string separator;
  /// The names of its first columns.
  std::vector<std::string> columns;
  /// If not empty, a regular expression that must also be found in the file's name.
  std::string name_pattern;
};

/// The fields of one kind of table, and the shapes that its files may take.
struct table_layout {
  std::vector<field> fields;
  /// Members of a JSON object that may hold a list of rows. The rows inherit the members before the list.
  std::vector<std::string> row_lists;
  /// If not empty, the file may be one JSON object of rows, whose keys then make this column.
  std::string key_column;
  /// How to name other columns, if not under `[data.columns]`.
  std::string column_remedy;
  /// What stands between the elements of a list in a cell, and what stands for a list with none.
  std::string list_separator = "\n";
  std::string empty_list;
  /// If not empty, the file may be a JSON list of plain values or a line for each, which then make this
  /// column.
  std::string bare_column;
  /// Whether rows also give the columns that match no field.
  bool keeps_other_columns = false;
  /// Whether a survey tool's own columns are recognised under a single row of headings too, and a value with
  /// no heading is refused, as is a doubtful second row of headings. The first field is then the id.
  bool may_be_survey_export = false;
  /// Whether the first field is 1, 2, 3... in a file that has no column for it. Skipped rows are not counted.
  bool numbers_rows = false;
  /// Whether cells are only trimmed, and not `tidied`.
  bool is_verbatim = false;
  std::vector<headerless_form> headerless_forms;
};

struct named_cell {
  std::string_view column;
  std::string_view text;
};

/// Valid only while it is being visited.
struct row {
  const data_file& file;
  /// Where it starts, counting from 1. In a workbook this is its row, and in an SPSS file its case.
  std::size_t line = 0;
  /// In the order of the layout's fields: trimmed UTF-8, empty where absent or null. A list has a line for
  /// each element.
  std::span<const std::string_view> cells;
  /// Changes from one JSON list of rows to the next.
  std::size_t list = 0;
  /// If the layout keeps them: those that have a name, in the file's order.
  std::span<const named_cell> others;
  /// Kept apart from `others`: what a survey tool recorded about the response, such as its time or IP
  /// address.
  std::span<const named_cell> metadata;
  /// The wording of each column that has one besides its name: an SPSS variable's label, or a question's text
  /// from Qualtrics. It is the same in every row.
  std::span<const named_cell> labels;
};

/// Streams the rows of a CSV, TSV, JSON, JSON-lines or Python-literal file, gzipped or not, in any encoding
/// that can be detected with confidence, or of an .xlsx workbook or an SPSS file. Anything else is an
/// `input_error`, which may come after some visits.
void read_table(const data_file& file, const table_layout& layout, const column_map& columns,
                const std::function<void(const row&)>& visit);

/// The whole of a text file, decoded as a table is. One of more than `row_bytes_max` is an `input_error`.
std::string read_text(const data_file& file);

/// Throws an `input_error` that gives the place and then `problem`, which should end with the remedy.
[[noreturn]] void refuse(const data_file& file, std::size_t line, std::string_view problem);

}  // namespace understudy::datasets
