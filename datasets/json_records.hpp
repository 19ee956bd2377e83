#pragma once

#include <string_view>

#include "datasets/field_picker.hpp"
#include "datasets/text_stream.hpp"

namespace understudy::datasets {

/// Whether a file that starts with `head` is JSON or Python literals, rather than separated values.
bool looks_like_json(std::string_view head);

/// Reads objects that follow one another, or are in arrays, or are nested as the layout allows.
/// A member of an inner object becomes a column such as "user.id".
void read_json_records(text_stream& text, const table_layout& layout, const record_visitor& visit);

}  // namespace understudy::datasets
