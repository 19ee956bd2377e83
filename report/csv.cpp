#include "report/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::report {
namespace {

/// Excel spills a longer cell into the rows below. It counts in units of UTF-16.
constexpr std::size_t cell_units_max = 32'767;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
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
  const auto mark = text.find_first_of("-/");
  if (mark > 2 || text.size() - mark > 3) {
    return false;
  }
  const std::array parts{std::string{text.substr(0, mark)}, std::string{text.substr(mark + 1)}};
  return std::ranges::all_of(parts, is_digits) && std::min(std::stoi(parts[0]), std::stoi(parts[1])) <= 12;
}

std::string cell(const json& value) {
  // These are the commonest, and the library's writer is slow to set up.
  if (value.is_boolean()) {
    return value.get<bool>() ? "true" : "false";
  }
  if (value.is_number_unsigned()) {
    return std::to_string(value.get<std::uint64_t>());
  }
  if (value.is_primitive() && !value.is_string()) {
    return value.is_null() ? "" : to_text(value);
  }
  auto text = to_display_string(value);
  if (looks_like_formula(text) || looks_like_number(text)) {
    text.insert(0, "'");
  }
  text = cut_to_cell_size(std::move(text));
  if (std::ranges::none_of(text,
                           [](char c) { return c == ',' || c == ';' || c == '"' || (c >= 0 && c < ' '); })) {
    return text;
  }
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"') {
      quoted += c;
    }
    quoted += c;
  }
  return quoted + '"';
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
  std::string headings;
  if (!std::exchange(has_headings_, true)) {
    observe(row);
    std::vector<std::string> names(columns_.size());
    std::ranges::transform(columns_, names.begin(), [](const std::string& name) { return cell(name); });
    headings = "\xEF\xBB\xBF" + join(names, ",") + "\r\n";
  }
  std::vector<std::string> cells(columns_.size());
  std::size_t next = 0;
  for_each_column(row, "", [&](const std::string& column, const json& value) {
    next = index_of(column, next) + 1;
    if (next <= cells.size()) {
      cells[next - 1] = cell(value);
    }
  });
  return std::move(headings) + join(cells, ",") + "\r\n";
}

}  // namespace understudy::report
