#pragma once

#include "datasets/field_picker.hpp"
#include "datasets/text_stream.hpp"

namespace understudy::datasets {

/// The layout's form that the file has, or null.
const headerless_form* headerless_form_of(text_stream& text, const table_layout& layout);

void read_headerless_records(text_stream& text, const headerless_form& form, const record_visitor& visit);

}  // namespace understudy::datasets
