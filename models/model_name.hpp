#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace understudy::models {

/// File sizes by path within a repository or a folder.
using file_sizes = std::map<std::string, std::uint64_t>;

/// A parsed local model name. Exactly one of `user_path` and `repository` is set.
struct model_name {
  std::filesystem::path user_path;
  /// A hub repository, and optionally a file or a quantisation in it.
  std::string repository;
  std::string selector;
  /// The model's folder in the cache, and the marker file there that records that the model is ready.
  std::filesystem::path folder;
  std::filesystem::path marker;
};

/// `text` is what follows "local/". Throws `input_error` unless it is a repository or an absolute path.
model_name parse_model_name(const std::string& text);

/// Makes `parse_model_name` refuse paths outside these folders; its message suggests the first. Call it
/// before any thread is started.
void confine_model_paths(std::vector<std::filesystem::path> folders);

file_sizes list_user_folder(const std::filesystem::path& folder);

/// The file's name, size and modification time, for detecting changes.
std::string user_file_stamp(const std::filesystem::path& file);

}  // namespace understudy::models
