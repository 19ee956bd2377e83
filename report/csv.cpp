#include "report/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/json.hpp"
#include "core/own_json.hpp"
#include "core/text.hpp"

namespace understudy::report {
namespace {

/// Excel spills a longer cell into the rows below. It counts in units of UTF-16.
constexpr std::size_t cell_units_max = 32'767;
constexpr std::size_t usual_line_bytes = 255;

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool looks_like_formula(std::string_view text) {
  // Japanese Excel takes the full-width signs too.
  static constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return text.starts_with('\t') || text.starts_with('\r') ||
         std::ranges::any_of(signs, [start = trim(text)](auto sign) { return start.starts_with(sign); });
}

/// A spreadsheet drops the zeros of 007, rounds an id of twelve digits, and makes a date of 10-19 or 3/4.
bool looks_like_number(std::string_view text) {
  if (is_digits(text)) {
    return text.size() >= 12 || (text.size() > 1 && text.starts_with('0'));
  }
  const auto mark = text.size() > 5 ? std::string_view::npos : text.find_first_of("-/");
  if (mark > 2 || text.size() - mark > 3) {
    return false;
  }
  const std::array parts{std::string{text.substr(0, mark)}, std::string{text.substr(mark + 1)}};
  return std::ranges::all_of(parts, is_digits) && std::min(std::stoi(parts[0]), std::stoi(parts[1])) <= 12;
}

/// For a long text, a search for each mark is far quicker than one search for any of them.
bool needs_quotes(std::string_view text) {
  return std::ranges::any_of(std::string_view{",;\""},
                             [&](char mark) { return text.find(mark) != std::string_view::npos; }) ||
         has_byte(text, [](unsigned char c) { return c < ' '; });
}

/// Cuts and quotes the text as needed.
void append_text(std::string& line, std::string_view text) {
  std::string cut;
  if (text.size() >= cell_units_max) {
    text = cut = cut_to_cell_size(std::string{text});
  }
  if (!needs_quotes(text)) {
    line += text;
    return;
  }
  line += '"';
  for (auto quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    line.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  line.append(text) += '"';
}

void append_cell(std::string& line, const json& value) {
  if (const auto* text = value.get_ptr<const std::string*>()) {
    if (looks_like_formula(*text) || looks_like_number(*text)) {
      append_text(line, '\'' + *text);
    } else {
      append_text(line, *text);
    }
  } else if (value.is_structured()) {
    std::string whole;
    append_json(whole, value);
    append_text(line, whole);
  } else if (!value.is_null()) {
    append_json(line, value);
  }
}

/// Visits each column's name and value.
template <class Visit>
void for_each_column(const json& object, const std::string& prefix, const Visit& visit) {
  for (const auto& [name, value] : object.get_ref<const json::object_t&>()) {
    if (value.is_object() && name != "answer") {
      for_each_column(value, name == "scores" ? prefix : fmt::format("{}{}.", prefix, name), visit);
    } else if (prefix.empty()) {
      visit(name, value);
    } else {
      visit(prefix + name, value);
    }
  }
}

}  // namespace

std::string cut_to_cell_size(std::string text) {
  std::size_t units = 0;
  for (std::size_t at = 0; text.size() >= cell_units_max && at < text.size(); ++at) {
    const unsigned char byte = text[at];
    units += ((byte & 0xC0) == 0x80 ? 0 : 1) + (byte >= 0xF0 ? 1 : 0);
    if (units >= cell_units_max) {
      return text.substr(0, at) + "…";
    }
  }
  return text;
}

std::size_t csv_writer::index_of(std::string_view column, std::size_t likely) const {
  return likely < columns_.size() && columns_[likely] == column
             ? likely
             : std::ranges::find(columns_, column) - columns_.begin();
}

void csv_writer::observe(const json& row) {
  std::size_t next = 0;
  for_each_column(row, "", [&](const std::string& column, const json&) {
    next = index_of(column, next) + 1;
    if (next > columns_.size()) {
      columns_.push_back(column);
    }
  });
}

std::string csv_writer::line(const json& row) {
  std::string text;
  text.reserve(usual_line_bytes);
  if (!std::exchange(has_headings_, true)) {
    observe(row);
    text += "\xEF\xBB\xBF";
    for (std::string_view before; const auto& name : columns_) {
      text += std::exchange(before, ",");
      append_cell(text, name);
    }
    text += "\r\n";
  }
  std::vector<const json*> cells(columns_.size());
  std::size_t next = 0;
  for_each_column(row, "", [&](const std::string& column, const json& value) {
    next = index_of(column, next) + 1;
    if (next <= cells.size()) {
      cells[next - 1] = &value;
    }
  });
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (column > 0) {
      text += ',';
    }
    if (cells[column] != nullptr) {
      append_cell(text, *cells[column]);
    }
  }
  text += "\r\n";
  return text;
}

}  // namespace understudy::report
