#pragma once

#include "report/study_report.hpp"

namespace understudy::persona {

/// Adds `annotation`, `models`, `questionnaire`, `ratings` and `claim`, in a sweep for each of its
/// `points`, and exports the rating sheet.
report::study_report define_report();

}  // namespace understudy::persona
