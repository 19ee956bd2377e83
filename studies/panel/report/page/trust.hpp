#pragma once

#include <optional>
#include <string>

#include "report/outline.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

// All that the report says about how far a panel can be trusted.

/// For the finding: how close the panel came on the first question that has real answers, or "".
std::string agreement_sentence(const panel_results& results);

/// What a reader must know before acting on the figures. The terminal prints it after the finding.
std::string trust_statement(const panel_results& results);

/// The first page's part.
report::chapter trust_overview(const panel_results& results);

/// "Against real people", if there are real answers.
std::optional<report::chapter> validation_chapter(const panel_results& results);

}  // namespace understudy::panel
