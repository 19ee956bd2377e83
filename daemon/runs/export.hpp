#pragma once

#include <functional>
#include <string_view>

#include "daemon/runs/views.hpp"

namespace understudy::daemon {

using report::export_sink;

/// What one summary of a run gives, as it is sent.
struct run_figures {
  /// These two are JSON.
  std::string summary;
  std::string report;
  /// report.html.
  std::string page;
  std::int64_t units_done = 0;
  /// That of the view that they were made from.
  std::string version;
};

/// Reads all of the run's rows.
run_figures compute_figures(const run_view& run);

/// Writes the export piece by piece, so that no file of rows is ever held whole. `destination` is called
/// from other threads, one at a time.
run_figures export_run(const run_view& run, bool with_calls, const export_sink& destination);

}  // namespace understudy::daemon
