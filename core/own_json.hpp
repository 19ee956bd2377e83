#pragma once

#include <string>
#include <string_view>

#include "core/json_fwd.hpp"

// For loops over millions of small records, where setting up for each one would be most of the work.
namespace understudy {

/// Sets `document` to `parse_own_json(text)`, and reuses its memory as far as the two have the same shape. A
/// loop over stored records that keeps one document thus hardly allocates.
void parse_own_json_into(std::string_view text, json& document);

/// Appends `to_text(value)`.
void append_json(std::string& out, const json& value);

}  // namespace understudy
