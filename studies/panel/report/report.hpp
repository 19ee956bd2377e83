#pragma once

#include "report/study_report.hpp"

namespace understudy::panel {

/// Adds `questions` and `validation`, and exports what files/ writes. Its sections replace the usual ones.
report::study_report define_report();

}  // namespace understudy::panel
