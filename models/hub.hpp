#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "core/progress.hpp"

namespace understudy::models {

/// Whether it has the form `owner/name`, in the characters that the hub allows.
bool is_repository_name(std::string_view name);

/// One commit of a model repository on the hub at `$HF_ENDPOINT`, read with `$HF_TOKEN` if that is set.
/// A missing or closed repository throws `input_error`; other trouble, `std::runtime_error`.
class hub_repository {
public:
  /// Lists the main branch's latest commit. The caller keeps others out of `folder`, where downloads go.
  hub_repository(std::string name, const std::filesystem::path& folder, progress_sink report);

  /// Sizes by path. Every path is relative, and stays inside the folder that it is joined to.
  const std::map<std::string, std::uint64_t>& files() const { return sizes_; }
  /// Where this commit's files are, once downloaded.
  const std::filesystem::path& folder() const { return folder_; }

  /// How much of these files is still to come.
  std::uint64_t bytes_missing(std::span<const std::string> paths) const;

  /// Downloads one of `files`, going on from where an earlier try ended, and returns its SHA-256.
  /// The file has its name only once it matches the listed size and, for a large file, digest.
  std::string download(const std::string& path) const;

private:
  void list_files();
  void complete(const std::string& path, const std::filesystem::path& draft) const;

  std::string name_;
  progress_sink report_;
  std::string commit_;
  std::filesystem::path folder_;
  std::map<std::string, std::uint64_t> sizes_;
  std::map<std::string, std::string> digests_;
};

}  // namespace understudy::models
