#pragma once

#include "config/home.hpp"
#include "core/json_fwd.hpp"

namespace understudy::daemon {

/// Replaces a store whose log is damaged by the result of `store::salvage`, with its runs and services on
/// hold, and keeps the damaged store beside it. A store that opens is left alone. Returns a report for the
/// user.
json recover_store(const config::home& home);

}  // namespace understudy::daemon
