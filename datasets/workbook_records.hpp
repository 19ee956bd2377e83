#pragma once

#include "datasets/field_picker.hpp"

namespace understudy::datasets {

/// Reads the first visible sheet of an .xlsx workbook that holds a table. A formula reads as its saved
/// result.
void read_workbook_records(const data_file& file, field_picker& picker, const record_visitor& visit);

}  // namespace understudy::datasets
