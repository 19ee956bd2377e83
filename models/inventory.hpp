#pragma once

#include <string>
#include <vector>

namespace understudy::models {

/// The hub repositories that something has been downloaded from, as "owner/name", sorted.
std::vector<std::string> cached_repositories();

}  // namespace understudy::models
