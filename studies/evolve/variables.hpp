#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// A prompt names a column of the data as {{NAME}}, and each row's value is put in its place.
namespace understudy::evolve {

using variable_values = std::map<std::string, std::string>;

/// Every row has these two.
inline bool is_built_in_variable(std::string_view name) {
  return name == "question" || name == "options";
}

/// "{{NAME}}".
std::string tag_for(std::string_view name);
/// Whether a tag can hold the name.
bool is_variable_name(std::string_view name);
/// The names in the text's tags, each once, in order. A tag may have spaces around its name.
std::vector<std::string> variables_in(std::string_view text);
/// Replaces the tags that have a value, in one pass, so that a value is never read for tags.
std::string filled(std::string_view text, const variable_values& values);
/// Adds a line "NAME: {{NAME}}" for each of the variables that the prompt lacks.
std::string with_variables(std::string prompt, const std::vector<std::string>& names);

}  // namespace understudy::evolve
