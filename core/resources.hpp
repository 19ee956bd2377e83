#pragma once

#include <map>
#include <string_view>

namespace understudy {

/// The contents of files that are compiled in, by their paths. A folder that has such files also has a
/// generated header, resources.hpp: see `understudy_embed` in cmake/targets.cmake.
using resource_map = std::map<std::string_view, std::string_view>;

/// The files whose paths start with `prefix`, by the rest of their paths.
inline resource_map files_under(const resource_map& files, std::string_view prefix) {
  resource_map inside;
  for (const auto& [path, bytes] : files) {
    if (path.starts_with(prefix)) {
      inside.emplace(path.substr(prefix.size()), bytes);
    }
  }
  return inside;
}

}  // namespace understudy
