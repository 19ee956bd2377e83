#pragma once

#include <string>

#include "report/summary.hpp"

namespace understudy::report {

/// A sentence or two on the first metric: which condition scored highest, and whether the tests confirm it.
std::string finding_of(const run_summary& summary);

}  // namespace understudy::report
