#pragma once

#include <string>

#include "core/json_fwd.hpp"

namespace understudy::config {

/// The object as a TOML document, with its members in their order and empty tables left out.
std::string as_toml(const json& object);

}  // namespace understudy::config
