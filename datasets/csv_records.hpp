#pragma once

#include "datasets/field_picker.hpp"
#include "datasets/text_stream.hpp"

namespace understudy::datasets {

/// Reads separated values. The header and the separator are those that match most of `picker`'s fields.
void read_csv_records(text_stream& text, field_picker& picker, const record_visitor& visit);

}  // namespace understudy::datasets
