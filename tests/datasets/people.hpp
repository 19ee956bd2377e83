#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.hpp"
#include "datasets/cells.hpp"
#include "datasets/survey.hpp"
#include "tests/datasets/tables.hpp"

namespace understudy::datasets {

/// Each as the id and then the other cells.
inline std::vector<std::string> people_in(const data_file& file) {
  std::vector<std::string> rows;
  read_table(file, person_layout(), {}, [&](const row& input) {
    rows.push_back(std::string{id_at(input, 0)} + to_text(other_cells(input)));
  });
  return rows;
}

inline std::vector<std::string> people_of(std::string_view bytes) {
  return with_file(bytes, people_in);
}

inline std::string people_refusal(std::string_view bytes) {
  return refusal_of([&] { people_of(bytes); });
}

/// One of the first row's lists of cells, by column.
inline std::map<std::string, std::string> first_cells(std::string_view bytes,
                                                      std::span<const named_cell> row::* list) {
  std::map<std::string, std::string> cells;
  with_file(bytes, [&](const data_file& file) {
    read_table(file, person_layout(), {}, [&](const row& input) {
      for (const auto& [column, text] : input.*list) {
        cells.emplace(column, text);
      }
    });
  });
  return cells;
}

}  // namespace understudy::datasets
