#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "core/progress.hpp"

// Unpacks Debian packages into a folder with apt's and dpkg's own tools. It needs no root, runs none of a
// package's scripts, and changes nothing else on the system.
namespace understudy::models {

struct debian_package {
  /// Under pool/main in an archive.
  std::string path;
  std::uint64_t bytes = 0;
  std::string sha256;
};

bool can_unpack_debian_packages();

/// Such as "13 MB".
std::string download_size_of(std::span<const debian_package> packages);

/// The URL of the Debian mirror in apt's sources, if there is one. Uses no network.
std::optional<std::string> configured_debian_mirror(const std::filesystem::path& scratch_file);

struct unpack_job {
  /// For messages.
  std::string name;
  std::span<const debian_package> packages;
  /// Archives' URLs. Once one fails, the next is asked for the packages that are left.
  std::span<const std::string> archives;
  /// An existing folder.
  std::filesystem::path root;
  std::filesystem::path log;
};

/// Unpacks only what matches its SHA-256. Reports each archive before it is asked. False if a package is
/// missing in the end, and then the log says why.
bool unpack_debian_packages(const unpack_job& job, const progress_sink& report);

}  // namespace understudy::models
