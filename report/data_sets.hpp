#pragma once

#include <map>

#include "report/summary_builder.hpp"

namespace understudy::report {

/// A `summary_builder` for all of a run's rows, and another for each of its data sets, if it has several.
class pooling_builder {
public:
  /// `schema` must outlive it.
  pooling_builder(const result_schema& schema, inference_settings inference);

  void add_row(const json& row);
  void add_cost(const json& condition, money cost, std::int64_t tokens);
  void add_failure(std::string_view unit, const json& condition, const std::string& error);
  run_summary finish();

private:
  /// Calls `add` with the pooled builder, and with that of the data set that `fields` name.
  void add_to_both(const json& fields, const auto& add);

  const result_schema& schema_;
  summary_builder pooled_;
  std::map<std::string, summary_builder> by_data_set_;
};

}  // namespace understudy::report
