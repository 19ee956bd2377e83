#pragma once

#include "datasets/tasks.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/example.hpp"

namespace understudy::evolve {

/// Turns the rows of files into examples, and keeps account of all that it mends or leaves out.
class example_reader {
public:
  /// `metric` may be empty. Reads the options file, if there is one.
  example_reader(const simulation::data_files& files, datasets::column_map columns, std::string metric);

  /// Visits each usable row, and unless it `needs_answers` the others without theirs. Throws `input_error` if
  /// there is none, or if rows do not fit the metric.
  void read(const datasets::data_file& file, bool needs_answers, const std::function<void(example)>& visit);

  /// For the row that is being visited. `quirk` is a key of the table in the source.
  void note(const std::string& quirk);

  /// Its metric and options are known once a file has been read.
  const task_sheet& sheet() const { return sheet_; }
  void account_in(report::result_schema& found) const;

private:
  struct sightings {
    std::size_t count = 0;
    /// The first few.
    std::vector<std::string> places;
  };

  void settle_options(const datasets::data_file& file, const datasets::task_row& row, example& made);
  /// False if the row cannot be used.
  bool settle_answer(const datasets::task_row& row, example& made);
  bool settle_text(const datasets::task_row& row, example& made);
  bool settle_choice(const datasets::task_row& row, example& made);

  datasets::column_map columns_;
  task_sheet sheet_;
  bool is_settled_ = false;
  std::size_t rows_read_ = 0;
  std::string place_;
  /// Of the file that is being read: the first row whose answer can only be an option's place, and the first
  /// whose answer could be a place or a text.
  struct answer_forms {
    std::string by_place;
    std::string ambiguous;
  };
  /// By whether the rows have options of their own.
  std::map<bool, answer_forms> forms_;
  std::map<std::string, sightings> quirks_;
};

}  // namespace understudy::evolve
