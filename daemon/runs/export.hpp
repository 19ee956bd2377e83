#pragma once

#include <functional>
#include <string_view>

#include "daemon/runs/views.hpp"

namespace understudy::daemon {

using report::export_sink;

/// Writes the export piece by piece, so that no file is ever held whole.
void export_run(const run_view& run, bool with_calls, const export_sink& sink);

}  // namespace understudy::daemon
