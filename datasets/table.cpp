#include "datasets/table.hpp"

#include <algorithm>
#include <cstdio>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/csv_records.hpp"
#include "datasets/field_picker.hpp"
#include "datasets/headerless_records.hpp"
#include "datasets/json_records.hpp"
#include "datasets/spss_records.hpp"
#include "datasets/text_stream.hpp"
#include "datasets/workbook_records.hpp"

namespace understudy::datasets {
namespace {

std::string signature_of(const data_file& file) {
  std::string bytes(4, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), open_to_read(file.path).get()));
  return bytes;
}

/// Whether the first line is a column's name, or one of the first three has such a name among several.
bool has_header(std::string_view head, const field_picker& picker) {
  auto lines = split_trimmed(head, '\n');
  lines.resize(std::min<std::size_t>(lines.size(), 3));
  return std::ranges::any_of(lines, [&](std::string line) {
    std::ranges::replace_if(line, [](char c) { return c == '\t' || c == ';' || c == '|'; }, ',');
    return (contains(line, ",") || line == lines.front()) &&
           picker.fields_among(split_trimmed(line, ',')) > 0;
  });
}

/// An unknown header looks like any other line, so here the file's name counts too.
bool is_bare_list(const data_file& file, std::string_view head, const field_picker& picker) {
  const auto name = ascii_lower(file.name);
  return !contains(name, ".csv") && !contains(name, ".tsv") &&
         (name.ends_with(".txt") || !has_header(head, picker));
}

void read_bare_lines(text_stream& text, const std::string& column, const record_visitor& visit) {
  for (std::size_t line = 1; !text.peek().empty(); ++line) {
    if (const std::string cell{trim(text.next_line())}; !cell.empty() && !is_code_fence(cell)) {
      visit({line, {&column, 1}, {&cell, 1}});
    }
  }
}

}  // namespace

void read_table(const data_file& file, const table_layout& layout, const column_map& columns,
                const std::function<void(const row&)>& visit) {
  field_picker picker{file, layout, columns};
  const record_visitor visit_record = [&](const record& source) { visit(picker.pick(source)); };
  if (const auto signature = signature_of(file); signature == "PK\x03\x04") {
    read_workbook_records(file, picker, visit_record);
  } else if (signature == "$FL2" || signature == "$FL3") {
    read_spss_records(file, picker, visit_record);
  } else if (text_stream text{file}; looks_like_json(text.peek())) {
    read_json_records(text, layout, visit_record);
  } else if (const auto* form = headerless_form_of(text, layout)) {
    read_headerless_records(text, *form, visit_record);
  } else if (!layout.bare_column.empty() && is_bare_list(file, text.peek(), picker)) {
    read_bare_lines(text, layout.bare_column, visit_record);
  } else {
    read_csv_records(text, picker, visit_record);
  }
  picker.finish();
}

std::string read_text(const data_file& file) {
  text_stream text{file};
  std::string contents;
  for (auto piece = text.next_piece(); !piece.empty(); piece = text.next_piece()) {
    if (contents.append(piece).size() > row_bytes_max) {
      throw input_error{"{} is longer than {} MiB. Split or shorten it.", file.name, row_bytes_max >> 20};
    }
  }
  return contents;
}

void refuse(const data_file& file, std::size_t line, std::string_view problem) {
  throw input_error{"{}, line {}: {}", file.name, line, problem};
}

}  // namespace understudy::datasets
