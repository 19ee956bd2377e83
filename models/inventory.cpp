#include "models/inventory.hpp"

#include <algorithm>

#include "models/cache.hpp"

namespace understudy::models {

std::vector<std::string> cached_repositories() {
  const auto models = cache_folder() / "models";
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& owner : std::filesystem::directory_iterator{models, absent}) {
    for (const auto& repository : std::filesystem::directory_iterator{owner, absent}) {
      // A failed download leaves only the lock file.
      if (std::distance(std::filesystem::directory_iterator{repository, absent}, {}) > 1) {
        names.push_back(repository.path().lexically_relative(models));
      }
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace understudy::models
