#pragma once

#include <string>

#include "core/json_fwd.hpp"
#include "report/study_report.hpp"

namespace understudy::report {

/// report.html, from summary.json and a `sample_picker`'s people. It is one file with no script, needs no
/// network, and does not grow with the number of people.
std::string render_page(const json& summary, const study_report& study, const json& samples);

}  // namespace understudy::report
