#pragma once

#include "datasets/list_cell.hpp"
#include "datasets/table.hpp"

// Questions with their answers, and the options that an answer may choose among.
namespace understudy::datasets {

/// Valid only while it is being visited.
struct task_row {
  std::size_t line = 0;
  std::string_view id;
  list_cell question;
  list_cell answer;
  list_cell options;
  /// What the answer calls each of its options.
  list_cell option_labels;
  /// The columns that are none of those.
  std::span<const named_cell> others;
};

struct option {
  std::string text;
  std::string description;
};

const table_layout& task_layout();
const table_layout& option_layout();

void read_tasks(const data_file& file, const column_map& columns,
                const std::function<void(const task_row&)>& visit);

/// From a table, a JSON list of texts, or a line for each.
std::vector<option> read_options(const data_file& file, const column_map& columns);

}  // namespace understudy::datasets
