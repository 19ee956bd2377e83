#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/json.hpp"
#include "core/names.hpp"
#include "core/settings.hpp"

// What the studies' tables of settings share in being read, and in being written back.
namespace understudy::simulation {

/// The values that a list names, in its order; or nothing if the setting is absent.
template <class Enum, std::size_t Count>
std::optional<std::vector<Enum>> values_named(const settings_reader& table, std::string_view setting,
                                              const enum_names<Enum, Count>& names) {
  const auto listed = table.choices(setting, names.all());
  if (!listed) {
    return std::nullopt;
  }
  std::vector<Enum> values;
  for (const auto& name : *listed) {
    values.push_back(*names.find(name));
  }
  return values;
}

/// The list that `values_named` reads.
template <class Values, class Names>
json names_of(const Values& values, const Names& names) {
  auto list = json::array();
  for (const auto value : values) {
    list.push_back(names[value]);
  }
  return list;
}

/// Adds each text that is not empty, since `settings_reader::text` refuses one that is.
inline void write_texts(json& table, std::initializer_list<std::pair<const char*, std::string_view>> texts) {
  for (const auto& [name, text] : texts) {
    if (!text.empty()) {
      table[name] = text;
    }
  }
}

}  // namespace understudy::simulation
