#include "report/data_sets.hpp"

#include <fmt/format.h>

namespace understudy::report {

pooling_builder::pooling_builder(const result_schema& schema, inference_settings inference)
    : schema_{schema}, pooled_{schema, inference} {
  for (const auto& name : schema.data_sets) {
    by_data_set_.try_emplace(name, schema, inference);
  }
}

void pooling_builder::add_to_both(const json& fields, const auto& add) {
  add(pooled_);
  if (by_data_set_.empty()) {
    return;
  }
  if (const auto own = by_data_set_.find(text_at(fields, data_set_field)); own != by_data_set_.end()) {
    add(own->second);
  }
}

void pooling_builder::add_row(const json& row) {
  add_to_both(row, [&](summary_builder& builder) { builder.add_row(row); });
}

void pooling_builder::add_cost(const json& condition, money cost, std::int64_t tokens) {
  add_to_both(condition, [&](summary_builder& builder) { builder.add_cost(condition, cost, tokens); });
}

void pooling_builder::add_failure(std::string_view unit, const json& condition, const std::string& error) {
  add_to_both(condition, [&](summary_builder& builder) { builder.add_failure(unit, condition, error); });
}

run_summary pooling_builder::finish() {
  auto summary = pooled_.finish();
  for (const auto& name : schema_.data_sets) {
    auto figures = std::make_shared<const run_summary>(by_data_set_.at(name).finish());
    for (const auto& warning : figures->warnings) {
      summary.warnings.push_back(fmt::format("In {}: {}", name, warning));
    }
    summary.data_sets.push_back({name, std::move(figures)});
  }
  return summary;
}

}  // namespace understudy::report
