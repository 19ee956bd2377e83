#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace understudy::models {

/// By path within a repository or a folder.
using file_sizes = std::map<std::string, std::uint64_t>;

struct model_name {
  /// Either this...
  std::filesystem::path own_path;
  /// ...or this, and perhaps a file or a quantisation in it.
  std::string repository;
  std::string wanted;
  /// Its folder in the cache, and there the note that says it is ready.
  std::filesystem::path folder;
  std::filesystem::path note;
};

/// `text` is what follows "local/". Throws `input_error` unless it is a repository or an absolute path.
model_name parse_model_name(const std::string& text);

/// From now on `parse_model_name` refuses paths outside these folders. Its message names the first. Call it
/// before any thread is started.
void confine_model_paths(std::vector<std::filesystem::path> folders);

/// The files directly in the folder.
file_sizes list_own_folder(const std::filesystem::path& folder);

/// Changes when one of the user's own files does.
std::string own_file_stamp(const std::filesystem::path& file);

}  // namespace understudy::models
