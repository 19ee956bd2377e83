#pragma once

#include "report/study_report.hpp"

namespace understudy::evolve {

/// Writes best_messages.json: the prompt of best_prompt.txt in the messages that it was scored in, with the
/// model and its settings. It writes nothing if there is no prompt yet.
void export_messages(const report::summary_sources& sources, const report::run_summary& summary);

}  // namespace understudy::evolve
