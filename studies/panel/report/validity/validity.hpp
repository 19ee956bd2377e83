#pragma once

#include "studies/panel/report/validity/answer_sample.hpp"

namespace understudy::panel {

/// Adds all that real answers say to the figures: corrections, plausible ranges and the scorecard. If `files`
/// is set, it also writes the predictions by transfer. The sample must not be empty.
void assess_validity(const answer_sample& sample, const report::inference_settings& inference,
                     const report::export_sink& files, panel_figures& figures);

}  // namespace understudy::panel
