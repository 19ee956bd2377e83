#pragma once

#include <functional>

#include "store/reader.hpp"

// For a run whose design has a `lineage`.
namespace understudy::daemon {

/// Visits the rows of the lineage, each with the `calls`, `tokens` and `cost_usd` of its course up to the end
/// of its generation. Each answer counts once, whichever run paid for it, so the figures repeat.
void for_each_candidate(const store::reader& journal, const store::run_record& run,
                        const std::function<void(const json&)>& visit);

/// summary.json's `evolution`.
json digest_lineage(const store::reader& journal, const store::run_record& run);

}  // namespace understudy::daemon
