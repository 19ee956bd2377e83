#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace understudy::testing {

/// A temporary folder that is deleted, with its contents, on destruction.
class scratch_folder {
public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Writes a file, with any folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

private:
  std::filesystem::path path_;
};

/// Returns the path of a file in this repository.
std::filesystem::path source_file(const std::filesystem::path& name);

/// Finds a public data set that we may not ship, in the folder `UNDERSTUDY_TEST_DATA` (by default shared/data
/// beside the repository). Returns nothing if it is absent, so that the test can skip.
std::optional<std::filesystem::path> public_data(const std::filesystem::path& name);

}  // namespace understudy::testing
