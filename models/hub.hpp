#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "core/progress.hpp"

namespace understudy::models {

bool is_repository_name(std::string_view name);

/// One commit of a model repository on the Hugging Face hub at `$HF_ENDPOINT`, read with `$HF_TOKEN` if set.
/// A missing or forbidden repository throws `input_error`; other failures throw `std::runtime_error`.
class hub_repository {
public:
  /// Lists the files of the main branch's latest commit. Downloads go in `folder`, which the caller must
  /// lock.
  hub_repository(std::string name, const std::filesystem::path& folder, progress_sink report);

  /// Sizes by path. Every path is relative, and stays inside the folder that it is joined to.
  const std::map<std::string, std::uint64_t>& files() const { return sizes_; }
  const std::filesystem::path& folder() const { return folder_; }

  std::uint64_t bytes_missing(std::span<const std::string> paths) const;

  /// Downloads one of `files`, resuming any partial download, and returns its SHA-256. The file gets its
  /// final name only once it matches the listed size and, for an LFS file, the listed digest.
  std::string download(const std::string& path) const;

private:
  void list_files();
  void download_rest(const std::string& path, const std::filesystem::path& partial) const;

  std::string name_;
  progress_sink report_;
  std::string commit_;
  std::filesystem::path folder_;
  std::map<std::string, std::uint64_t> sizes_;
  std::map<std::string, std::string> digests_;
};

}  // namespace understudy::models
