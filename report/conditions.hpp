#pragma once

#include <string>

#include "core/json_fwd.hpp"

namespace understudy::report {

// A condition is named by a JSON object of fields, such as {"method": "scp", "history": 2}.

/// "scp", or "scp, history 2".
std::string label_of(const json& fields);
/// A row's value for a field of its condition. A swept setting whose name clashes with one of the row's
/// columns is under the row's `sweep`.
const json& field_in(const json& row, const std::string& name);
/// Whether the row has each of these fields, with the same value.
bool has_fields(const json& row, const json& fields);

}  // namespace understudy::report
