#pragma once

#include <string>
#include <string_view>

#include "core/json_fwd.hpp"

// Reading the conditions and the lists of a design or a summary.
namespace understudy::report {

/// A condition's own fields, without its figures.
json fields_of(const json& condition);

/// "scp", or "scp, history 2".
std::string label_of(const json& condition);

/// A row's value for a field of its condition. A swept setting stands under the row's `sweep` where the row
/// has a column of that name of its own.
const json& field_in(const json& row, const std::string& name);

/// Whether the row has each of these fields, with the same value.
bool has_fields(const json& row, const json& fields);

/// Whether that list of a design or a summary names the metric.
bool is_listed(const json& document, std::string_view list, std::string_view metric);

}  // namespace understudy::report
