#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/evolution/report/lineage.hpp"

namespace understudy::evolution {

/// Adds the populations to the summary, with warnings about them. If the lineage names the conditions that
/// test the winner, it also sets each population's gain and the summary's finding.
void add_evolution(report::run_summary& summary, std::vector<population_summary> populations,
                   const lineage_schema& lineage);

/// The leading population's winner, or its first prompt if the winner tested worse. Nothing if there is none
/// yet.
std::optional<std::string> prompt_to_export(const report::run_summary& summary);

}  // namespace understudy::evolution
