#pragma once

#include "report/study_report.hpp"

namespace understudy::report::panel {

/// For each question its results, comparisons, cross-tabs and themes; then how real answers compare.
std::vector<section> sections_for(const json& summary);

}  // namespace understudy::report::panel
