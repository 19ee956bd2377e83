#include "daemon/studies.hpp"

#include <algorithm>

#include "config/experiment.hpp"
#include "core/error.hpp"

namespace understudy::daemon {

using simulation::study_definition;

namespace {

api::study_description describe_study(const study_definition& study) {
  api::study_description description{.name = study.name,
                                     .can_sweep = study.can_sweep,
                                     .settings = study.settings,
                                     .selected_by = study.selected_by};
  for (const auto* names : {&study.required_data, &study.optional_data}) {
    for (const auto& name : *names) {
      description.data.push_back(
          {name, names == &study.required_data, std::ranges::count(study.folder_data, name) > 0});
    }
  }
  for (const auto& setting : study.settings) {
    if (!setting.role.empty()) {
      description.roles.push_back({setting.role, setting.name, setting.role_max_tokens});
    }
  }
  std::ranges::transform(study.variants, std::back_inserter(description.variants), describe_study);
  return description;
}

}  // namespace

const api::study_list& study_descriptions() {
  static const auto descriptions = [] {
    api::study_list list{config::experiment::declarations(), config::role_settings()};
    std::ranges::transform(registered_studies(), std::back_inserter(list.studies), describe_study);
    return list;
  }();
  return descriptions;
}

const study_definition* find_study(std::string_view name, const json& settings) {
  const auto study = std::ranges::find(registered_studies(), name, &study_definition::name);
  if (study == registered_studies().end()) {
    return nullptr;
  }
  const auto variant = std::ranges::find_if(study->variants, [&](const study_definition& each) {
    return std::ranges::all_of(names_in(each.selected_by), [&](const std::string& setting) {
      return member(settings, setting) == each.selected_by.at(setting);
    });
  });
  return variant != study->variants.end() ? &*variant : &*study;
}

const study_definition& definition_of(std::string_view name, const json& settings) {
  if (const auto* study = find_study(name, settings)) {
    return *study;
  }
  throw input_error{
      "This release has no study \"{}\". Use the release that started the run, or remove the run.", name};
}

}  // namespace understudy::daemon
