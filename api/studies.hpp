#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/setting_declaration.hpp"

// The reply of `GET /v1/studies`.
namespace understudy::api {

/// A name under `[data]`.
struct data_description {
  std::string name;
  bool required = false;
  bool may_be_folder = false;
};
UNDERSTUDY_JSON_MEMBERS(data_description, name, required, may_be_folder)

/// A role that a model has in a study, with its own settings under `[roles.NAME]`.
struct role_description {
  std::string name;
  /// The setting in the study's table that names its model.
  std::string setting;
  std::int64_t max_tokens = 0;
};
UNDERSTUDY_JSON_MEMBERS(role_description, name, setting, max_tokens)

/// What an experiment file of one study may hold.
struct study_description {
  std::string name;
  bool can_sweep = true;
  setting_declarations settings;
  std::vector<data_description> data;
  std::vector<role_description> roles;
  /// Forms of the study that have other settings or data.
  std::vector<study_description> variants;
  /// For a variant: the settings that select it, and their values.
  json selected_by = json::object();

  /// Its settings, followed by those that only its variants have.
  setting_declarations all_settings() const;
};
UNDERSTUDY_JSON_MEMBERS(study_description, name, can_sweep, settings, data, roles, variants, selected_by)

struct study_list {
  /// The top-level settings of every experiment.
  setting_declarations shared_settings;
  /// The settings of each table `[roles.NAME]`.
  setting_declarations role_settings;
  std::vector<study_description> studies;

  /// Null if there is no such study.
  const study_description* find(std::string_view name) const;
};
UNDERSTUDY_JSON_MEMBERS(study_list, shared_settings, role_settings, studies)

/// A JSON Schema (draft 7) for an experiment file of the study or of any of its variants. It checks names,
/// types and ranges, but not how settings depend on each other.
json experiment_schema(const study_list& list, const study_description& study);

}  // namespace understudy::api
