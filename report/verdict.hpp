#pragma once

#include "core/json_fwd.hpp"

namespace understudy::report {

/// Adds to a summary that has an `evolution` what may be concluded from it: `warnings`, and if the design's
/// `lineage` names the conditions that are `tested`, each course's `gain` and the `finding`.
void add_verdict(json& summary, const json& lineage);

/// The leading course's winner, or its first prompt if the winner tested worse; or "" if there is none yet.
std::string prompt_to_export(const json& summary);

}  // namespace understudy::report
