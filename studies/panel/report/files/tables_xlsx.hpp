#pragma once

#include "report/export_file.hpp"
#include "report/summary.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// Writes tables.xlsx.
void write_tables_xlsx(const panel_results& results, const report::run_summary& summary,
                       const report::export_sink& files);

}  // namespace understudy::panel
