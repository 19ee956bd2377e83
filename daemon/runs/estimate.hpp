#pragma once

#include "daemon/runs/run_manager.hpp"

namespace understudy::daemon {

/// What running the experiment would take now, as docs/api.md describes it. It needs no key and no budget,
/// fetches no model and stores nothing.
api::estimate estimate(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                       const run_manager& runs, const store::reader& journal);

/// Buys the calls of that many people, and estimates the rest from them. See `run_pilot`.
api::estimate estimate_by_pilot(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                                std::size_t people, const run_manager& runs, const actors::engine& engine,
                                const progress_sink& report);

}  // namespace understudy::daemon
