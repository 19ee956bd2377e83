#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/evolution/report/lineage.hpp"

namespace understudy::evolution {

/// Adds the courses to the summary, with warnings about them. If the lineage names the conditions that test
/// the winner, it also sets each course's gain and the summary's finding.
void add_evolution(report::run_summary& summary, std::vector<course_summary> courses,
                   const lineage_schema& lineage);

/// The leading course's winner, or its first prompt if the winner tested worse. Nothing if there is none yet.
std::optional<std::string> prompt_to_export(const report::run_summary& summary);

}  // namespace understudy::evolution
