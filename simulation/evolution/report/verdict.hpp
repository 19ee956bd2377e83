#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/evolution/report/lineage.hpp"

namespace understudy::evolution {

/// The `method` of a prompt that is applied, and not evolved.
inline constexpr const char* applied_method = "start";

/// The population whose best prompt scored best in selection or, if they only apply prompts, in the test.
/// Null if there are none.
const population_summary* leading_population(const report::run_summary& summary,
                                             const population_summary* except = nullptr);

/// Adds the populations to the summary, with warnings about them. If the lineage names the conditions that
/// test the winner, it also sets each population's gain and the summary's finding.
void add_evolution(report::run_summary& summary, std::vector<population_summary> populations,
                   const lineage_schema& lineage);

/// The leading population's winner, or its first prompt if the winner tested worse. Nothing if there is none
/// yet.
std::optional<std::string> prompt_to_export(const report::run_summary& summary);

}  // namespace understudy::evolution
