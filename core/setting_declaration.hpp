#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/json.hpp"

namespace understudy {

/// What a setting's value refers to. A client resolves paths by it, since the daemon cannot see the client's
/// disk.
enum class setting_kind {
  value,
  /// "provider/model". After "local/" there may be a path.
  model,
  /// A model that always runs locally, so that "local/" may be left out.
  encoder_model,
  /// If the value is a path, the client sends the file as `[data] NAME`.
  file,
  /// If the value names a file, the client sends the file's text in its place.
  text_or_file,
  /// A program and its arguments. It runs in the folder that the setting `NAME_folder` gives.
  command
};

NLOHMANN_JSON_SERIALIZE_ENUM(setting_kind, {{setting_kind::value, "value"},
                                            {setting_kind::model, "model"},
                                            {setting_kind::encoder_model, "encoder_model"},
                                            {setting_kind::file, "file"},
                                            {setting_kind::text_or_file, "text_or_file"},
                                            {setting_kind::command, "command"}})

/// Describes one setting to the daemon, to clients and to editors. A `settings_table` produces these.
struct setting_declaration {
  std::string name;
  /// The type, and the range or the choices, as a JSON Schema.
  json schema;
  /// One sentence.
  std::string help;
  setting_kind kind = setting_kind::value;
  /// Null if there is no default, or if it depends on other settings or on the data.
  json default_value;
  /// The default in words, where no value states it.
  std::string default_text;
  /// Whether `[sweep]` may vary it.
  bool sweeps = false;
  /// Whether a study's setting may also stand at the top level of the experiment.
  bool top_level = false;
  /// The role that this model plays, which has its own settings under `[roles.NAME]`; and the role's default
  /// `max_tokens`.
  std::string role;
  std::int64_t role_max_tokens = 0;
  /// The settings within it, if it is a table or a list of tables.
  std::vector<setting_declaration> members;
};
UNDERSTUDY_JSON_MEMBERS(setting_declaration, name, schema, help, kind, default_value, default_text, sweeps,
                        top_level, role, role_max_tokens, members)

using setting_declarations = std::vector<setting_declaration>;

inline std::vector<std::string> names_of(const setting_declarations& declarations) {
  std::vector<std::string> names;
  names.reserve(declarations.size());
  for (const auto& declaration : declarations) {
    names.push_back(declaration.name);
  }
  return names;
}

}  // namespace understudy
