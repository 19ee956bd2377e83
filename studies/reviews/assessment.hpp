#pragma once

#include "simulation/people/cohort.hpp"
#include "simulation/people/settings.hpp"
#include "simulation/study.hpp"

namespace understudy::reviews {

/// The fields of a result row that say how good the review is: its scores, what other users' reviews of the
/// item score, and the paper's two downstream tasks. Without a `written` review the scores are null.
task<json> assess(simulation::context& ctx, const people::review_settings& chosen,
                  const people::consumer& who, std::optional<std::string> written);

/// Tells the design how those fields are to be summed up.
void describe_assessment(const people::review_settings& chosen, report::result_schema& found);

}  // namespace understudy::reviews
