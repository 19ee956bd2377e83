#pragma once

#include <cstddef>
#include <forward_list>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/headings.hpp"
#include "datasets/table.hpp"

namespace understudy::datasets {

/// A row as the file has it, with a value for each name.
struct record {
  std::size_t line = 0;
  std::span<const std::string> names;
  std::span<const std::string> values;
  /// How many of the first columns come from an enclosing object. The row's own columns take precedence.
  std::size_t inherited = 0;
  std::size_t list = 0;
};

using record_visitor = std::function<void(const record&)>;

/// Finds a layout's fields among a file's columns.
class field_picker {
public:
  field_picker(const data_file& file, const table_layout& layout, const column_map& columns);

  /// How many of the fields may be found under these names.
  std::size_t fields_among(std::span<const std::string> columns) const;

  /// For a file with a header: refuses it if a field is missing, and returns how many columns a row needs to
  /// reach every required one.
  std::size_t expect(headings columns, std::size_t line);

  /// After `expect`: the names that the file's records are to have.
  const std::vector<std::string>& names() const { return names_; }

  /// Whether the file may do without a column for the first field.
  bool may_number_rows() const { return layout_.numbers_rows && matches_.front().configured_column.empty(); }

  /// The row lasts until the next call, and no longer than the record.
  row pick(const record& from);

  /// Refuses a file that had no rows, or lacked a field in all of them.
  void finish() const;

private:
  struct field_match {
    const field* spec = nullptr;
    /// The column that `[data.columns]` gives, or "".
    std::string configured_column;
    std::vector<std::string> keys;
    /// Its index in `names_`, or past their end.
    std::size_t column = std::string::npos;
    bool was_matched = false;
  };

  std::string_view cell_of(const record& from, std::size_t column);
  void match(const record& from);
  /// The best column for `entry` from `first` on, or `npos`. `keys` are those of `names_`.
  std::size_t locate(const field_match& entry, std::span<const std::string> keys, std::size_t first,
                     std::size_t line) const;
  /// A label counts if the user gave it, or if it is a survey tool's name for one of its own columns.
  std::size_t locate_by_label(const field_match& entry, std::size_t line) const;
  void require_fields() const;
  bool is_numbering() const { return may_number_rows() && !matches_.front().was_matched; }
  void number_row(const record& from);
  void pick_others(const record& from);
  void refuse_second_header(const record& from) const;

  const data_file& file_;
  const table_layout& layout_;
  std::vector<field_match> matches_;
  std::vector<std::string> names_;
  std::vector<std::string> names_seen_;
  std::vector<std::string_view> cells_;
  std::vector<named_cell> others_;
  std::vector<named_cell> metadata_;
  headings headings_;
  std::vector<named_cell> labels_;
  /// The last number given in place of an id, or "".
  std::string row_number_;
  /// Holds those of the row's cells that tidying changed.
  std::forward_list<std::string> cell_buffers_;
  std::size_t rows_ = 0;
};

}  // namespace understudy::datasets
