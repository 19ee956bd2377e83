#include "config/toml_text.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

// toml++ does all quoting. The layout is done here, because its tables sort their keys.

std::string on_one_line(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter{node, toml::format_flags::allow_unicode_strings};
  return std::move(text).str();
}

/// Bare if TOML allows that.
std::string toml_key(const std::string& name) {
  const auto line = on_one_line(toml::table{{name, 0}});
  return line.substr(0, line.rfind(" = "));
}

std::string toml_value(const json& value) {
  if (!value.is_structured()) {
    return value.is_string() ? on_one_line(toml::value{value.get<std::string>()}) : to_text(value);
  }
  std::vector<std::string> parts;
  parts.reserve(value.size());
  for (const auto& [name, element] : value.items()) {
    parts.push_back(value.is_object() ? fmt::format("{} = {}", toml_value(name), toml_value(element))
                                      : toml_value(element));
  }
  return value.is_object() ? '{' + join(parts, ", ") + '}' : '[' + join(parts, ",") + ']';
}

/// `prefix` starts the names of its subtables, which must come after its values.
std::string toml_table(const json& object, const std::string& prefix) {
  std::string values;
  std::string tables;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_object()) {
      values += fmt::format("{} = {}\n", toml_key(name), toml_value(value));
    } else if (!value.empty()) {
      const auto path = prefix + toml_key(name);
      tables += fmt::format("\n[{}]\n{}", path, toml_table(value, path + '.'));
    }
  }
  return values + tables;
}

}  // namespace

std::string as_toml(const json& object) {
  return toml_table(object, "");
}

}  // namespace understudy::config
