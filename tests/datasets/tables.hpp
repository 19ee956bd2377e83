#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "datasets/table.hpp"
#include "tests/support/files.hpp"

namespace understudy::datasets {

/// Calls `read` with a file called "mine" that holds `bytes`.
template <class Reader>
auto with_file(std::string_view bytes, Reader read) {
  const testing::scratch_folder folder;
  return read(data_file{folder.write("spooled", bytes), "mine"});
}

/// The message of the `input_error` that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const input_error& error) {
    return error.what();
  }
  return "(not refused)";
}

/// Each row as "id|text".
inline std::vector<std::string> rows_of(std::string_view bytes, const column_map& columns = {}) {
  const table_layout layout{.fields = {{"id", {"user_id", "id"}, true}, {"text", {"text"}, true}},
                            .row_lists = {"rows"}};
  std::vector<std::string> rows;
  with_file(bytes, [&](const data_file& file) {
    read_table(file, layout, columns, [&](const row& input) {
      rows.push_back(fmt::format("{}|{}", input.cells[0], input.cells[1]));
    });
  });
  return rows;
}

inline std::string table_refusal(std::string_view bytes, const column_map& columns = {}) {
  return refusal_of([&] { rows_of(bytes, columns); });
}

}  // namespace understudy::datasets
