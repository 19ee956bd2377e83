#include "report/csv.hpp"

#include <algorithm>
#include <array>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::report {
namespace {

/// Excel spills a longer cell into the rows below. It counts in units of UTF-16.
constexpr std::size_t cell_units_max = 32'767;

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

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool looks_like_formula(std::string_view text) {
  // Japanese Excel takes the full-width signs too.
  return text.find_first_of("\t\r") == 0 ||
         std::ranges::any_of(std::array{"=", "+", "-", "@", "＝", "＋", "－", "＠"},
                             [&](const char* sign) { return trim(text).starts_with(sign); });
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

void flatten(const json& object, const std::string& prefix, json& into) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_object() && name != "answer") {
      flatten(value, name == "scores" ? prefix : prefix + name + '.', into);
    } else {
      into[prefix + name] = value;
    }
  }
}

}  // namespace

void csv_writer::observe(const json& row) {
  auto fields = json::object();
  flatten(row, "", fields);
  for (const auto& field : fields.items()) {
    if (std::ranges::find(columns_, field.key()) == columns_.end()) {
      columns_.push_back(field.key());
    }
  }
}

std::string csv_writer::line(const json& row) {
  auto fields = json::object();
  flatten(row, "", fields);
  std::string headings;
  std::vector<std::string> cells;
  if (!std::exchange(has_headings_, true)) {
    observe(row);
    std::ranges::transform(columns_, std::back_inserter(cells),
                           [](const std::string& name) { return cell(name); });
    headings = "\xEF\xBB\xBF" + join(std::exchange(cells, {}), ",") + "\r\n";
  }
  for (const auto& column : columns_) {
    cells.push_back(cell(member(fields, column)));
  }
  return headings + join(cells, ",") + "\r\n";
}

}  // namespace understudy::report
