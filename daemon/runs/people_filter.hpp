#pragma once

#include <string>
#include <vector>

#include "daemon/runs/views.hpp"

namespace understudy::daemon {

/// Selects a run's people by the columns of their data file, as in "town = York, age < 30".
class people_filter {
public:
  /// An empty text selects everybody. `run` must outlive it. Throws `input_error`.
  people_filter(const run_view& run, const std::string& text);

  /// The person's columns, if they are selected. Somebody of whom the run has no record has none.
  std::optional<json> columns_if_selected(const std::string& user);
  /// Throws `input_error` if people were tested, and none had a column that a condition names.
  void require_columns_met() const;

private:
  struct condition {
    std::string column;
    std::string comparison;
    std::string value;

    bool has_met_column = false;

    bool holds_for(const json& columns);
  };

  const run_view& run_;
  std::vector<condition> conditions_;
  /// Of the last person who was tested.
  std::vector<std::string> column_names_;
};

}  // namespace understudy::daemon
