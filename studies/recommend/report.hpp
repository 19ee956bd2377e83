#pragma once

#include "report/study_report.hpp"

namespace understudy::recommend {

/// Explains nDCG, and exports the rankings for trec_eval and similar tools: run.CONDITION.trec for each
/// condition, and their targets as qrels.txt.
report::study_report define_report();

}  // namespace understudy::recommend
