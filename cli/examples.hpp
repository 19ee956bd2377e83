#pragma once

#include <string>

#include "core/resources.hpp"

namespace understudy::cli {

inline constexpr std::string_view experiment_file_name = "experiment.toml";

/// The files under studies/STUDY/example, by study and then by name.
std::map<std::string, resource_map> shipped_examples();

}  // namespace understudy::cli
