#include "datasets/tasks.hpp"

#include <fmt/core.h>

namespace understudy::datasets {
namespace {

constexpr std::size_t options_max = 10'000;

[[noreturn]] void refuse_options(const row& input) {
  refuse(input.file, input.line,
         fmt::format("there are more than {} options. No prompt can hold them.", options_max));
}

}  // namespace

const table_layout& task_layout() {
  static const table_layout layout{
      .fields = {{"id", {"id", "question_id", "task_id"}},
                 {"question", {"question", "query", "input", "problem", "prompt", "text"}, true},
                 {"answer",
                  {"answer", "answers", "answer_key", "answers.text", "solution", "target", "label", "output",
                   "reference", "expected"}},
                 {"options", {"options", "choices", "choices.text", "candidates"}},
                 {"option_labels", {"option_labels", "choices.label"}}},
      .row_lists = {"examples", "tasks", "questions", "data", "rows", "records"},
      .list_separator = {list_cell::separator},
      .empty_list = {list_cell::separator},
      .keeps_other_columns = true};
  return layout;
}

const table_layout& option_layout() {
  static const table_layout layout{
      .fields = {{"option", {"option", "options", "choice", "label", "name", "text"}, true},
                 {"option_description", {"option_description", "description", "summary"}}},
      .row_lists = {"options", "choices", "data", "rows", "records"},
      .bare_column = "option"};
  return layout;
}

void read_tasks(const data_file& file, const column_map& columns,
                const std::function<void(const task_row&)>& visit) {
  read_table(file, task_layout(), columns, [&](const row& input) {
    if (input.cells[3].size() > options_max &&
        list_cell{input.cells[3]}.readings().front().size() > options_max) {
      refuse_options(input);
    }
    visit({input.line, input.cells[0], list_cell{input.cells[1]}, list_cell{input.cells[2]},
           list_cell{input.cells[3]}, list_cell{input.cells[4]}, input.others});
  });
}

std::vector<option> read_options(const data_file& file, const column_map& columns) {
  std::vector<option> options;
  read_table(file, option_layout(), columns, [&](const row& input) {
    if (options.size() == options_max) {
      refuse_options(input);
    }
    if (!input.cells[0].empty()) {
      options.push_back({std::string{input.cells[0]}, std::string{input.cells[1]}});
    }
  });
  return options;
}

}  // namespace understudy::datasets
