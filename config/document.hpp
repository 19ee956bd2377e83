#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "core/json.hpp"
#include "core/settings.hpp"

namespace understudy::config {

/// A TOML file as plain values, which remembers the line of each setting.
class document {
public:
  /// Both throw an `input_error` that names the file and the line.
  static document read(const std::filesystem::path& file);
  static document parse(std::string_view text, std::string name);

  const json& values() const { return values_; }

  /// Applies `KEY=VALUE` from the command line. A value that is not TOML is taken as text.
  void set(std::string_view assignment);

  /// Returns the error, prefixed with the file and line of its setting.
  input_error locate(const setting_error& error) const;

private:
  std::string name_;
  json values_;
  std::map<std::string, std::string> location_of_key_;
};

/// The text of a file that people edit, as UTF-8 with LF line ends, whatever byte order mark or line ends it
/// was saved with.
std::string read_edited_text(const std::filesystem::path& file, std::uintmax_t bytes_max = 8 << 20);

}  // namespace understudy::config
