#pragma once

#include "daemon/routes/uploads.hpp"
#include "daemon/runs/validated_experiment.hpp"

namespace understudy::daemon {

/// What running the experiment would take now, as docs/api.md describes it. It needs no key and no budget,
/// fetches no model and stores nothing.
api::estimate estimate(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                       const store::reader& journal);

}  // namespace understudy::daemon
