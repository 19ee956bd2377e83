#pragma once

#include <optional>
#include <string>

#include "report/outline.hpp"
#include "studies/panel/report/page/view.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

// All that the report says about how far a panel can be trusted.

/// For the finding: how close a back-test came to the real stars, or "".
std::string back_test_sentence(const panel_results& results);

/// What a reader must know before acting on the figures. It is the run's caveat.
std::string trust_statement(const panel_results& results);

/// The first page's part.
report::chapter trust_overview(const panel_view& view);

/// "Against real people", if there are real answers.
std::optional<report::chapter> validation_chapter(const panel_view& view);

/// How many real people would give which margin.
report::chapter fieldwork_chapter(const panel_results& results);

}  // namespace understudy::panel
