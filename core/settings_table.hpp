#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/names.hpp"
#include "core/setting_declaration.hpp"
#include "core/settings.hpp"

namespace understudy {

/// Declares the settings of the struct `Settings`, a row each, and reads, writes and describes them. A row's
/// default is its member's initial value. The functions in `setting` make tables of one row, and braces join
/// tables:
///
///     struct game { int rounds = 3; };
///     const settings_table<game> table{
///         setting::integer("rounds", &game::rounds, 1, 100, "How many rounds are played.").sweeps()};
///
/// Rows are written in their order. A run's fingerprint covers what is written, so do not reorder them.
template <class Settings>
class settings_table {
public:
  /// Called only if the setting is present.
  using reader = std::function<void(const settings_reader&, const setting_declaration&, Settings&)>;
  /// Returns null to leave the setting out.
  using writer = std::function<json(const Settings&)>;

  settings_table(std::initializer_list<settings_table> parts) {
    for (const auto& part : parts) {
      rows_.insert(rows_.end(), part.rows_.begin(), part.rows_.end());
    }
  }
  /// One row with its own conversions.
  settings_table(setting_declaration declaration, reader read, writer write)
      : rows_{{std::move(declaration), std::move(read), std::move(write)}} {}
  /// Rows for settings that other code reads and writes.
  static settings_table unbound(const setting_declarations& declarations) {
    settings_table table;
    table.rows_.reserve(declarations.size());
    for (const auto& declaration : declarations) {
      table.rows_.push_back({declaration});
    }
    return table;
  }

  // Each of these returns a copy with that member of `setting_declaration` set in every row.
  settings_table sweeps(bool can_sweep = true) const { return with(&setting_declaration::sweeps, can_sweep); }
  settings_table kind(setting_kind refers_to) const { return with(&setting_declaration::kind, refers_to); }
  settings_table top_level() const { return with(&setting_declaration::top_level, true); }
  settings_table default_text(const std::string& text) const {
    return with(&setting_declaration::default_text, text);
  }
  settings_table role(const std::string& name, std::int64_t max_tokens) const {
    return kind(setting_kind::model)
        .with(&setting_declaration::role, name)
        .with(&setting_declaration::role_max_tokens, max_tokens);
  }

  /// The rows with these names, in this order.
  settings_table only(const std::vector<std::string>& names) const {
    settings_table table;
    table.rows_.reserve(names.size());
    for (const auto& name : names) {
      table.rows_.push_back(rows_[index_of(name)]);
    }
    return table;
  }

  /// The same rows, for a struct that holds `Settings` as its member `part`.
  template <class Outer>
  settings_table<Outer> within(Settings Outer::* part) const {
    settings_table<Outer> table;
    for (const auto& inner : rows_) {
      auto& outer = table.rows_.emplace_back();
      outer.declaration = inner.declaration;
      if (inner.read) {
        outer.read = [part, read = inner.read](const auto& values, const auto& declaration, Outer& settings) {
          read(values, declaration, settings.*part);
        };
      }
      if (inner.write) {
        outer.write = [part, write = inner.write](const Outer& settings) { return write(settings.*part); };
      }
    }
    return table;
  }

  /// For adapting a row that comes from another table. Its range and choices are read from the schema.
  setting_declaration& at(std::string_view name) { return rows_[index_of(name)].declaration; }

  setting_declarations declarations(const Settings& defaults = {}) const {
    setting_declarations all;
    all.reserve(rows_.size());
    for (const auto& each : rows_) {
      all.push_back(each.declaration);
      if (each.write && each.declaration.default_text.empty()) {
        all.back().default_value = each.write(defaults);
      }
    }
    return all;
  }

  std::vector<std::string> names() const { return names_of(declarations()); }

  /// Sets the members whose settings are present, and ignores other names. Throws `setting_error`.
  void read(const settings_reader& values, Settings& settings) const {
    for (const auto& each : rows_) {
      if (each.read && values.has(each.declaration.name)) {
        each.read(values, each.declaration, settings);
      }
    }
  }

  /// Reads the table at `path` over `settings`, and refuses unknown names. Throws `setting_error`.
  Settings parse(const json& values, std::string path, Settings settings = {}) const {
    read({values, std::move(path), names()}, settings);
    return settings;
  }

  /// Adds the resolved settings to `values`. Empty texts, lists and optionals are left out.
  json write(const Settings& settings, json values = json::object()) const {
    for (const auto& each : rows_) {
      if (auto value = each.write ? each.write(settings) : json(); !value.is_null()) {
        values[each.declaration.name] = std::move(value);
      }
    }
    return values;
  }

private:
  template <class>
  friend class settings_table;

  struct row {
    setting_declaration declaration;
    reader read;
    writer write;
  };

  settings_table() = default;

  template <class Value>
  settings_table with(Value setting_declaration::* property, const Value& value) const {
    auto table = *this;
    for (auto& each : table.rows_) {
      each.declaration.*property = value;
    }
    return table;
  }

  std::size_t index_of(std::string_view name) const {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (rows_[index].declaration.name == name) {
        return index;
      }
    }
    throw std::logic_error{"The table has no setting " + std::string{name}};
  }

  std::vector<row> rows_;
};

// The rows of a `settings_table`, by type. A member may be a `std::optional` of the type.
namespace setting {

/// The JSON Schema of a type, or of a list of alternative types.
inline json type(json name) {
  return {{"type", std::move(name)}};
}

inline json range(json type_name, json min, json max) {
  return {{"type", std::move(type_name)}, {"minimum", std::move(min)}, {"maximum", std::move(max)}};
}

inline json one_of(const std::vector<std::string>& choices) {
  return {{"type", "string"}, {"enum", choices}};
}

/// A lone text counts as a list of one.
inline json list_of(json items) {
  return {{"type", json::array({"array", "string"})}, {"items", std::move(items)}};
}

/// A row whose member is set to what `read(values, declaration)` returns.
template <class Settings, class Value, class Read>
settings_table<Settings> custom(setting_declaration declaration, Value Settings::* field, Read read) {
  return settings_table<Settings>(
      std::move(declaration),
      [field, read](const settings_reader& values, const setting_declaration& row, Settings& settings) {
        settings.*field = static_cast<Value>(read(values, row));
      },
      [field](const Settings& settings) {
        const Value& value = settings.*field;
        if constexpr (requires { value.has_value(); }) {
          return value ? json(*value) : json();
        } else if constexpr (requires { value.empty(); }) {
          return value.empty() ? json() : json(value);
        } else {
          return json(value);
        }
      });
}

// The readers of the plain types, for a setting that is present.
bool read_flag(const settings_reader& values, const setting_declaration& row);
std::int64_t read_integer(const settings_reader& values, const setting_declaration& row);
double read_number(const settings_reader& values, const setting_declaration& row);
/// These two hold the value to the schema's choices, if it has any.
std::string read_text(const settings_reader& values, const setting_declaration& row);
std::vector<std::string> read_texts(const settings_reader& values, const setting_declaration& row);
/// As `read_texts`, but the list may be empty.
std::vector<std::string> read_texts_or_none(const settings_reader& values, const setting_declaration& row);

template <class Settings, class Value>
auto flag(const char* name, Value Settings::* field, const char* help) {
  return custom({name, type("boolean"), help}, field, read_flag);
}

template <class Settings, class Value>
auto integer(const char* name, Value Settings::* field, std::int64_t min, std::int64_t max,
             const char* help) {
  return custom({name, range("integer", min, max), help}, field, read_integer);
}

template <class Settings, class Value>
auto number(const char* name, Value Settings::* field, double min, double max, const char* help) {
  return custom({name, range("number", min, max), help}, field, read_number);
}

template <class Settings, class Value>
auto text(const char* name, Value Settings::* field, const char* help) {
  return custom({name, type("string"), help}, field, read_text);
}

template <class Settings>
auto choice(const char* name, std::string Settings::* field, const std::vector<std::string>& choices,
            const char* help) {
  return custom({name, one_of(choices), help}, field, read_text);
}

template <class Settings, class Enum, std::size_t Count>
auto choice(const char* name, Enum Settings::* field, enum_names<Enum, Count> names, const char* help) {
  return settings_table<Settings>(
      {name, one_of(names.all()), help},
      [=](const auto& values, const auto& row, Settings& settings) {
        settings.*field = names.find(read_text(values, row)).value();
      },
      [=](const Settings& settings) { return json(names[settings.*field]); });
}

template <class Settings, class List>
auto choices(const char* name, List Settings::* field, const std::vector<std::string>& names,
             const char* help) {
  return custom({name, list_of(one_of(names)), help}, field, read_texts);
}

/// For a vector or a set of an enumeration's values.
template <class Settings, class List, class Enum, std::size_t Count>
auto choices(const char* name, List Settings::* field, enum_names<Enum, Count> names, const char* help) {
  return settings_table<Settings>(
      {name, list_of(one_of(names.all())), help},
      [=](const auto& values, const auto& row, Settings& settings) {
        auto& list = settings.*field;
        list.clear();
        for (const auto& entry : read_texts(values, row)) {
          list.insert(list.end(), names.find(entry).value());
        }
      },
      [=](const Settings& settings) {
        json list;
        for (const auto value : settings.*field) {
          list.push_back(names[value]);
        }
        return list;
      });
}

}  // namespace setting
}  // namespace understudy
