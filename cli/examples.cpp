#include "cli/examples.hpp"

#include "cli/resources.hpp"
#include "core/text.hpp"

namespace understudy::cli {

std::map<std::string, resource_map> shipped_examples() {
  std::map<std::string, resource_map> examples;
  for (const auto& [path, bytes] : files_under(resources(), "../studies/")) {
    const auto parts = split(path, '/');
    examples[std::string{parts.front()}][parts.back()] = bytes;
  }
  return examples;
}

}  // namespace understudy::cli
