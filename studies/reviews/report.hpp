#pragma once

#include "report/study_report.hpp"

namespace understudy::reviews {

/// Adds the paper's Table 2: how many other users reviewed the held-out items, and what their reviews score.
report::study_report define_report();

}  // namespace understudy::reviews
