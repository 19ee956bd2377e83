#pragma once

#include <map>
#include <optional>
#include <string>

#include "report/outline.hpp"
#include "studies/panel/report/page/view.hpp"

namespace understudy::panel {

/// By concept.
std::map<std::string, std::string> read_picture_urls(const stored_panel& panel,
                                                     const report::summary_sources& sources);

/// The first page's concepts, with long texts cut. The panel must have some.
report::chapter concepts_overview(const panel_view& view);

/// Every concept, if the first page has cut or left out any.
std::optional<report::chapter> concepts_chapter(const panel_view& view);

}  // namespace understudy::panel
