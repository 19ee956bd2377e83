#pragma once

#include <functional>
#include <string>

#include "report/result_schema.hpp"
#include "report/summary.hpp"
#include "store/reader.hpp"

namespace understudy::daemon {

// Reads from the store the candidate prompts of a run that evolves prompts.

/// Visits the row of each candidate prompt, with the `calls`, `tokens` and `cost_usd` of its population up to
/// the end of its generation. An answer counts once, whichever run paid for it, so a rerun reports the same
/// totals.
void for_each_candidate(const store::reader& journal, const std::string& run,
                        const report::result_schema& schema, const std::function<void(const json&)>& visit);

/// Adds each population's progress to the summary, with the test of its winner against its first prompt.
void add_lineage(const store::reader& journal, const std::string& run, const report::result_schema& schema,
                 report::run_summary& summary);

}  // namespace understudy::daemon
