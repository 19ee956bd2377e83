#pragma once

#include <string>
#include <vector>

#include "report/summary.hpp"

namespace understudy::report {

// The charts of a summary. Each is SVG, or "" if it would show nothing.

/// For a metric: its conditions with error bars, and a line for each along each swept setting. For a field of
/// labels: their shares.
std::vector<std::string> figures_for(const run_summary& summary, const std::string& subject);
/// The first metric against the conditions' `breakdown`, in a few bins.
std::string breakdown_figure(const run_summary& summary);
/// The first metric against the cost of a result: in money, or in tokens if the model is free.
std::string cost_figure(const run_summary& summary);

}  // namespace understudy::report
