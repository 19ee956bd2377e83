#pragma once

#include "report/study_report.hpp"

namespace understudy::evolve {

/// Adds the tests against the baseline and among applied prompts, the table of generations, and
/// best_messages.json.
report::study_report define_report();

}  // namespace understudy::evolve
