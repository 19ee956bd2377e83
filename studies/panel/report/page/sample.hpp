#pragma once

#include "report/outline.hpp"
#include "studies/panel/report/page/view.hpp"

namespace understudy::panel {

/// Who was asked: how many were drawn and qualified, their cells, make-up and weighting, and the model.
report::chapter sample_overview(const panel_view& view, const report::run_details& run);

}  // namespace understudy::panel
