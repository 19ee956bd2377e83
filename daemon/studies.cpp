#include "daemon/studies.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace understudy::daemon {

using simulation::study_definition;

std::vector<std::string> study_names() {
  std::vector<std::string> names;
  std::ranges::transform(registered_studies(), std::back_inserter(names), &study_definition::name);
  return names;
}

const study_definition* find_study(std::string_view name, const json& settings) {
  const auto study = std::ranges::find(registered_studies(), name, &study_definition::name);
  if (study == registered_studies().end()) {
    return nullptr;
  }
  const auto* variant = study->variant_for != nullptr ? study->variant_for(settings) : nullptr;
  return variant != nullptr ? variant : &*study;
}

const study_definition& definition_of(std::string_view name, const json& settings) {
  if (const auto* study = find_study(name, settings)) {
    return *study;
  }
  throw input_error{
      "This release has no study \"{}\". Use the release that started the run, or remove the run.", name};
}

}  // namespace understudy::daemon
