#pragma once

#include "api/studies.hpp"
#include "cli/commands.hpp"
#include "config/document.hpp"

namespace understudy::cli {

/// An experiment on the user's disk, which the daemon cannot see.
class experiment_file {
public:
  /// Reads the file and its templates, and applies each --set. The file "-" is standard input, whose paths
  /// are relative to the working folder.
  explicit experiment_file(const arguments& args);

  /// Has the daemon check it, sends its data, pictures and keys, and then posts it to `target`, with the
  /// members of `request`. A mistake in a setting is reported with its file and line.
  json submit(session& cli, const std::string& target, json request = json::object()) const;

  const std::filesystem::path& folder() const { return folder_; }

private:
  /// The experiment with nothing left in it that depends on our working folder.
  json portable_values(const api::study_list& studies) const;
  /// Where `data` says that each file is, by its upload's name. `folders` are the names that may be folders.
  std::map<std::string, std::filesystem::path> data_files(const json& data,
                                                          const std::vector<std::string>& folders) const;
  /// The file that a setting names. Throws `setting_error` if it cannot be read.
  std::filesystem::path file_at(const settings_reader& table, const std::string& name,
                                bool may_be_folder = false) const;
  std::string text_in(const settings_reader& table, const std::string& name) const;
  /// Resolves the paths in the table at `path`, by the kind of each setting. Files to upload are moved to
  /// `data`.
  void resolve_paths(const setting_declarations& settings, const std::string& path, json& table,
                     json& data) const;
  /// A swept setting NAME keeps its files' names, which label the results. Their texts are added to the
  /// study's table `NAME_texts`.
  void read_swept_files(const std::string& study, const setting_declaration& setting, json& values) const;
  /// Whether a value that may be a text or a file is a file.
  bool names_file(const std::string& value) const;

  std::filesystem::path folder_;
  config::document document_;
  /// The files that --upload sends in place of those that the experiment names.
  std::map<std::string, std::filesystem::path> uploads_;
};

}  // namespace understudy::cli
