#include "core/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy {

settings_reader::settings_reader(const json& table, std::string path)
    : table_{table}, path_{std::move(path)} {
  if (!table.is_object() && !table.is_null()) {
    throw setting_error{path_, fmt::format("{0} must be a table. Write [{0}] above its settings.", path_)};
  }
}

settings_reader::settings_reader(const json& table, std::string path, const std::vector<std::string>& known)
    : settings_reader{table, std::move(path)} {
  for (const auto& name : names()) {
    if (std::ranges::find(known, name) == known.end()) {
      refuse(name, "is not a setting. " + suggest(name, known));
    }
  }
}

std::optional<bool> settings_reader::flag(std::string_view name) const {
  const auto& value = raw(name);
  if (value.is_null()) {
    return std::nullopt;
  }
  if (!value.is_boolean()) {
    refuse_value(name, "true or false");
  }
  return value.get<bool>();
}

std::optional<std::int64_t> settings_reader::integer(std::string_view name, std::int64_t min,
                                                     std::int64_t max) const {
  const auto& value = raw(name);
  if (value.is_null()) {
    return std::nullopt;
  }
  const bool whole = value.is_number() && value.get<double>() == std::floor(value.get<double>());
  if (!whole || value < min || value > max) {
    refuse_value(name, fmt::format("a whole number from {} to {}", min, max));
  }
  return value.get<std::int64_t>();
}

std::optional<double> settings_reader::number(std::string_view name, double min, double max) const {
  const auto& value = raw(name);
  if (value.is_null()) {
    return std::nullopt;
  }
  if (!value.is_number() || std::isnan(value.get<double>()) || value < min || value > max) {
    refuse_value(name, fmt::format("a number from {} to {}", min, max));
  }
  return value.get<double>();
}

std::optional<std::string> settings_reader::text(std::string_view name) const {
  const auto& value = raw(name);
  if (value.is_null()) {
    return std::nullopt;
  }
  if (!value.is_string() || trim(value.get_ref<const std::string&>()).empty()) {
    refuse_value(name, "some text in quotes");
  }
  return value.get<std::string>();
}

std::optional<std::string> settings_reader::choice(std::string_view name,
                                                   const std::vector<std::string>& choices) const {
  auto value = text(name);
  if (value) {
    check_choice(name, *value, choices);
  }
  return value;
}

std::optional<std::vector<std::string>> settings_reader::texts(std::string_view name) const {
  const auto& value = raw(name);
  if (value.is_null()) {
    return std::nullopt;
  }
  if (value.is_string()) {
    return std::vector{*text(name)};
  }
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, &json::is_string)) {
    refuse_value(name, R"(a list of one or more texts, such as ["a", "b"])");
  }
  auto list = value.get<std::vector<std::string>>();
  for (const auto& entry : list) {
    if (std::ranges::count(list, entry) > 1) {
      refuse(name, fmt::format("lists \"{}\" twice. Remove one.", entry));
    }
  }
  return list;
}

std::optional<std::vector<std::string>> settings_reader::choices(
    std::string_view name, const std::vector<std::string>& choices) const {
  auto list = texts(name);
  for (const auto& entry : list.value_or(std::vector<std::string>{})) {
    check_choice(name, entry, choices);
  }
  return list;
}

std::vector<settings_reader> settings_reader::tables(std::string_view name,
                                                     const std::vector<std::string>& known) const {
  const auto& list = raw(name);
  if (!list.is_null() && (!list.is_array() || !std::ranges::all_of(list, &json::is_object))) {
    refuse(name, fmt::format("must be tables, each under a line [[{}]] with double brackets.", key(name)));
  }
  std::vector<settings_reader> all;
  for (const auto& table : list) {
    all.emplace_back(table, fmt::format("{}[{}]", key(name), all.size()), known);
  }
  return all;
}

std::vector<std::string> settings_reader::names() const {
  return names_in(table_);
}

bool settings_reader::has(std::string_view name) const {
  return !raw(name).is_null();
}

const json& settings_reader::raw(std::string_view name) const {
  return member(table_, name);
}

std::string settings_reader::key(std::string_view name) const {
  return path_.empty() ? std::string{name} : fmt::format("{}.{}", path_, name);
}

void settings_reader::refuse(std::string_view name, std::string_view problem) const {
  throw setting_error{key(name), fmt::format("{} {}", key(name), problem)};
}

void settings_reader::refuse_value(std::string_view name, std::string_view expectation) const {
  refuse(name, fmt::format("must be {}, but is {}.", expectation, abbreviate(to_text(raw(name)), 80)));
}

void settings_reader::check_choice(std::string_view name, const std::string& value,
                                   const std::vector<std::string>& choices) const {
  if (std::ranges::find(choices, value) == choices.end()) {
    refuse(name, fmt::format("cannot be \"{}\". {}", value, suggest(value, choices)));
  }
}

}  // namespace understudy
