#pragma once

#include <functional>
#include <set>

#include "core/json.hpp"
#include "report/result_schema.hpp"

namespace understudy::report {

/// Writes rankings for trec_eval and similar tools: run.CONDITION.trec for each condition, and their targets
/// as qrels.txt.
class trec_writer {
public:
  using sink = std::function<void(const std::string& file, std::string_view lines)>;

  /// `schema` must outlive it. If it has no `trec_query` nothing is written.
  trec_writer(const result_schema& schema, sink write) : schema_{schema}, write_{std::move(write)} {}

  void add(const json& row);

private:
  const result_schema& schema_;
  sink write_;
  std::set<std::string> judged_;
};

}  // namespace understudy::report
