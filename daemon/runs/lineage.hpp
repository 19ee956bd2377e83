#pragma once

#include <functional>
#include <string>

#include "report/result_schema.hpp"
#include "report/summary.hpp"
#include "store/reader.hpp"

namespace understudy::daemon {

// For a run whose schema has a `lineage`.

/// Visits the rows of the lineage, each with the `calls`, `tokens` and `cost_usd` of its course up to the end
/// of its generation. Each answer counts once, whichever run paid for it, so the figures repeat.
void for_each_candidate(const store::reader& journal, const std::string& run,
                        const report::result_schema& schema, const std::function<void(const json&)>& visit);

/// Reads the lineage, and adds it to the summary with what may be concluded from it.
void add_lineage(const store::reader& journal, const std::string& run, const report::result_schema& schema,
                 report::run_summary& summary);

}  // namespace understudy::daemon
