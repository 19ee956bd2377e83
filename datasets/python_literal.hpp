#pragma once

#include <string>
#include <string_view>

namespace understudy::datasets {

/// Converts the strings and constants of a Python literal to JSON. What was malformed stays malformed.
std::string python_to_json(std::string_view literal);

}  // namespace understudy::datasets
