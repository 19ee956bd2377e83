#pragma once

#include "core/settings_table.hpp"

namespace understudy {

/// An annotation in a setting's JSON Schema.
inline constexpr const char* extendable_keyword = "x-extendable";

/// Marks a count, such as that of generations, on which no earlier call depends. An experiment that differs
/// from a stored run only by a higher one extends that run, and starts no other. The run then goes through
/// its units again on its stored answers. Its conversations are not kept, so the study must have none.
template <class Settings>
settings_table<Settings> extendable(settings_table<Settings> row) {
  row.at(row.names().front()).schema[extendable_keyword] = true;
  return row;
}

inline bool is_extendable(const setting_declaration& setting) {
  return setting.schema.contains(extendable_keyword);
}

}  // namespace understudy
