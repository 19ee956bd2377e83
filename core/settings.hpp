#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/json_fwd.hpp"

namespace understudy {

/// A mistake in one setting. The caller that read the file adds the file's name and the line.
class setting_error : public input_error {
public:
  setting_error(std::string key, const std::string& message) : input_error{message}, key_{std::move(key)} {}

  /// The dotted path, such as "reviews.users".
  const std::string& key() const { return key_; }

private:
  std::string key_;
};

/// Reads one table of settings strictly: any mistake throws a `setting_error` with the remedy.
/// Each getter returns nullopt if the setting is absent. The table must outlive this object.
class settings_reader {
public:
  /// Refuses any name that is not `known`. `path` is "" for the top level. Null counts as an empty table.
  settings_reader(const json& table, std::string path, const std::vector<std::string>& known);
  /// For a table whose names are the user's to choose.
  settings_reader(const json& table, std::string path);

  std::optional<bool> flag(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t min, std::int64_t max) const;
  std::optional<double> number(std::string_view name, double min, double max) const;
  /// Text that is not empty.
  std::optional<std::string> text(std::string_view name) const;
  std::optional<std::string> choice(std::string_view name, const std::vector<std::string>& choices) const;
  /// A list that is not empty and repeats nothing. A lone string counts as a list of one.
  std::optional<std::vector<std::string>> texts(std::string_view name) const;
  std::optional<std::vector<std::string>> choices(std::string_view name,
                                                  const std::vector<std::string>& choices) const;

  /// Each of the tables that `[[PATH.NAME]]` adds.
  std::vector<settings_reader> tables(std::string_view name, const std::vector<std::string>& known) const;

  std::vector<std::string> names() const;
  bool has(std::string_view name) const;
  /// The unchecked value, or null.
  const json& raw(std::string_view name) const;
  /// The dotted path of the setting.
  std::string key(std::string_view name) const;

  /// Throws "KEY PROBLEM".
  [[noreturn]] void refuse(std::string_view name, std::string_view problem) const;

private:
  [[noreturn]] void refuse_value(std::string_view name, std::string_view expectation) const;
  void check_choice(std::string_view name, const std::string& value,
                    const std::vector<std::string>& choices) const;

  const json& table_;
  std::string path_;
};

}  // namespace understudy
