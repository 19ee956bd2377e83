#pragma once

#include <string>
#include <vector>

#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// The question that the report leads with, or null if no closed question has answers. It is the one that
/// decides when to stop, or else the first rating of the concepts, or else the first that is neither a
/// screener nor a segment. Of equals, it prefers one that is corrected. It is never a row of a price
/// question.
const question_summary* lead_question(const panel_results& results);

/// The ids of the concepts that have a figure for the question, the highest first. Those with a corrected
/// figure come before the others. For a question that decides when to stop, they are in the order of its
/// rule.
std::vector<std::string> concepts_by_rank(const question_summary& summary, const stored_panel& panel);

/// A sentence or two on the lead question, or with none on the first price question.
std::string headline_of(const panel_results& results);

/// The headline, what its real respondents are worth, and how close a back-test came.
std::string finding_of(const panel_results& results);

}  // namespace understudy::panel
