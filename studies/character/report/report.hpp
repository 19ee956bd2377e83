#pragma once

#include "report/study_report.hpp"

namespace understudy::character {

/// Adds `rules`, with each one's wordings, and `drift`. Its finding goes rule by rule.
report::study_report define_report();

}  // namespace understudy::character
