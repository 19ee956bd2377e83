#include "datasets/items.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "core/json.hpp"
#include "datasets/cells.hpp"
#include "datasets/columns.hpp"
#include "datasets/html.hpp"
#include "datasets/python_literal.hpp"

namespace understudy::datasets {
namespace {

enum item_field : std::size_t { id_field, title_field, brand_field, description_field };

/// A list that was saved into a CSV cell as `['a', 'b']` gets a line for each element.
std::string list_as_lines(std::string_view cell) {
  const auto list = cell.starts_with('[') ? parse_json(python_to_json(cell)) : std::nullopt;
  if (!list ||
      !std::all_of(list->begin(), list->end(), [](const json& element) { return element.is_string(); })) {
    return std::string{cell};
  }
  std::string lines;
  for (const auto& element : list->get<std::vector<std::string>>()) {
    lines += element.empty() ? "" : element + '\n';
  }
  return lines;
}

std::string text_of(std::string_view cell) {
  return is_missing(cell) ? std::string{} : plain_text(list_as_lines(cell));
}

}  // namespace

std::string_view item_row::id() const {
  return id_at(row_, id_field);
}

std::string item_row::title() const {
  static const RE2 html_fragment{R"(<\w+ [\w-]+=|" ?/?>$|\bvar \w+ ?=)"};
  const auto title = text_of(row_.cells[title_field]);
  return RE2::PartialMatch(title, html_fragment) ? std::string{} : title;
}

std::string item_row::brand() const {
  return text_of(row_.cells[brand_field]);
}

std::string item_row::description() const {
  return text_of(row_.cells[description_field]);
}

void read_items(const data_file& file, const column_map& columns,
                const std::function<void(const item_row&)>& visit) {
  read_table(file, item_layout(), columns, [&](const row& input) { visit(item_row{input}); });
}

}  // namespace understudy::datasets
