#include "datasets/list_cell.hpp"

#include "core/json.hpp"
#include "core/text.hpp"
#include "datasets/python_literal.hpp"

namespace understudy::datasets {

std::string list_cell::text() const {
  return join(split_trimmed(cell_, separator), "\n");
}

std::vector<std::string> list_cell::texts() const {
  const auto parsed = cell_.starts_with('[') ? parse_json(python_to_json(cell_)) : std::nullopt;
  const bool is_list = cell_.find(separator) != std::string_view::npos ||
                       (parsed && !parsed->empty() && std::ranges::all_of(*parsed, &json::is_string));
  return is_list ? readings().front() : std::vector{std::string{cell_}};
}

std::vector<std::vector<std::string>> list_cell::readings() const {
  if (cell_.find(separator) != std::string_view::npos) {
    return {split_trimmed(cell_, separator)};
  }
  if (const auto list = cell_.starts_with('[') ? parse_json(python_to_json(cell_)) : std::nullopt) {
    std::vector<std::string> elements;
    for (const auto& element : *list) {
      elements.emplace_back(trim(to_display_string(element)));
    }
    return {elements};
  }
  std::vector<std::vector<std::string>> candidates;
  for (const char mark : {'\n', '|', ';', ','}) {
    if (cell_.find(mark) != std::string_view::npos) {
      candidates.push_back(split_trimmed(cell_, mark));
    }
  }
  candidates.push_back({std::string{cell_}});
  return candidates;
}

}  // namespace understudy::datasets
