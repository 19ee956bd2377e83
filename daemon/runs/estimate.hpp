#pragma once

#include "daemon/runs/launcher.hpp"

namespace understudy::daemon {

/// What running the experiment would take now, as docs/api.md describes it. It needs no key and no budget,
/// fetches no model and stores nothing.
json estimate(uid_t owner, const validated_experiment& wanted, const uploaded_data& data,
              const store::reader& journal);

}  // namespace understudy::daemon
