#pragma once

#include "studies/reviews/cohort.hpp"
#include "studies/reviews/settings.hpp"
#include "studies/study.hpp"

namespace understudy::reviews {

/// The fields of a result row that say how good the review is: its scores, what other users' reviews of the
/// item score, and the paper's two downstream tasks. Without a `written` review the scores are null.
task<json> assess(studies::context& ctx, const study_settings& chosen, const consumer& who,
                  std::optional<std::string> written);

/// Tells the design how those fields are to be summed up.
void describe_assessment(const study_settings& chosen, studies::design& found);

}  // namespace understudy::reviews
