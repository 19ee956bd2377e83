#pragma once

#include <string>

#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// Whether a difference between concepts on this question is one of shares.
inline bool compares_shares(const stored_question& question) {
  return question.has_options() && !(question.across_concepts && question.is(survey::question_type::rank));
}

/// A sentence or two: which concept leads on the first question that ranks them, and how close the panel came
/// to real answers.
std::string headline_of(const panel_results& results, const report::run_summary& summary);

}  // namespace understudy::panel
