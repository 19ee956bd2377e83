#pragma once

#include "datasets/field_picker.hpp"

namespace understudy::datasets {

/// Reads the cases of a .sav or .zsav file. A code that has a label reads as the label, and one that is
/// declared missing as empty.
void read_spss_records(const data_file& file, field_picker& picker, const record_visitor& visit);

}  // namespace understudy::datasets
