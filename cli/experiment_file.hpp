#pragma once

#include "cli/commands.hpp"
#include "config/document.hpp"

namespace understudy::cli {

/// An experiment on the user's disk, which the daemon cannot see.
class experiment_file {
public:
  /// Reads the file and its templates, and applies each --set.
  explicit experiment_file(const arguments& given);

  /// Has the daemon check it, sends its data and keys, and then posts it to `target`.
  /// A mistake in a setting is reported with its file and line.
  json submit(session& cli, const std::string& target) const;

  const std::filesystem::path& folder() const { return folder_; }

private:
  json portable_values() const;
  /// The file that a setting names. Throws `setting_error` if it cannot be read.
  std::filesystem::path file_at(const settings_reader& table, const std::string& name,
                                bool may_be_folder = false) const;
  std::string text_in(const settings_reader& table, const std::string& name) const;
  /// For the study's settings that hold a text or the name of its file.
  void read_in_texts(const settings_reader& table, json& into) const;
  /// For those that may name a data file, which is then sent as one.
  void move_files_to_data(const settings_reader& table, json& values) const;

  std::filesystem::path folder_;
  config::document document_;
};

}  // namespace understudy::cli
