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
  std::optional<json> columns_if_selected(const std::string& user) const;

private:
  struct condition {
    std::string column;
    char comparison = '=';
    std::string value;

    bool holds_for(const json& columns) const;
  };

  const run_view& run_;
  std::vector<condition> conditions_;
};

}  // namespace understudy::daemon
