#pragma once

#include <string>
#include <vector>

#include "report/samples.hpp"
#include "report/study_report.hpp"

namespace understudy::report {

/// Makes report.html: one file that has no script, needs no network, and does not grow with the number of
/// people. `experiment_toml` is the text of a file that repeats the run.
std::string render_page(const run_summary& summary, const study_report& study,
                        const std::vector<sampled_person>& samples, const std::string& experiment_toml);

}  // namespace understudy::report
