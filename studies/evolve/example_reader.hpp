#pragma once

#include "datasets/tasks.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/example.hpp"

namespace understudy::evolve {

/// Turns the rows of data files into examples, and counts the rows that it repairs or leaves out.
class example_reader {
public:
  /// `metric` may be empty. Each example gets the columns that `variables` name. Reads the options file, if
  /// there is one.
  example_reader(const simulation::data_files& files, datasets::column_map columns, std::string metric,
                 std::set<std::string> variables);

  /// Visits each usable row. Unless `needs_answers`, it also visits rows with no usable answer. Throws
  /// `input_error` if no row is usable, or if the rows do not fit the metric.
  void read(const datasets::data_file& file, bool needs_answers, const std::function<void(example)>& visit);

  /// Counts an issue with the current row. `issue` is a key of `issue_sentences` in example_reader.cpp.
  void count_issue(const std::string& issue);

  /// Its metric and options are known once a file has been read.
  const task_spec& spec() const { return spec_; }
  void add_counts_to(report::result_schema& schema) const;

private:
  struct issue_count {
    std::size_t count = 0;
    /// The locations of the first few rows.
    std::vector<std::string> locations;
  };

  void read_row_options(const datasets::data_file& file, const datasets::task_row& row, example& item);
  void read_variables(const datasets::task_row& row, example& item);
  void require_variables(const datasets::data_file& file) const;
  /// These two set the example's answer, and return false if the row has no usable one.
  bool read_text_answer(const datasets::task_row& row, example& item);
  bool read_choice_answer(const datasets::task_row& row, example& item);

  datasets::column_map columns_;
  task_spec spec_;
  std::set<std::string> variables_;
  /// The current file's columns that no field reads: those that are variables, and the first few others.
  std::set<std::string> other_columns_;
  bool has_read_row_ = false;
  std::size_t rows_read_ = 0;
  std::string location_;
  /// Locations in the current file: the first row whose answer can only be an option's position, and the
  /// first whose answer could be a position or a text. A file that has both is refused.
  struct answer_forms {
    std::optional<std::string> by_position;
    std::optional<std::string> ambiguous;
  };
  /// By whether the rows have options of their own.
  std::map<bool, answer_forms> forms_;
  std::map<std::string, issue_count> issues_;
};

}  // namespace understudy::evolve
