#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace understudy {

using file_handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Opens a file, or throws an `input_error` that names it and says why not.
file_handle open_to_read(const std::filesystem::path& path);

/// Passes the file to `consume` in pieces, so that it is never held whole.
void read_pieces(const std::filesystem::path& path, const std::function<void(std::string_view)>& consume);

/// The whole of a small file.
std::string read_file(const std::filesystem::path& path);

/// The SHA-256 of a file of any size, as 64 hexadecimal digits.
std::string digest_of_file(const std::filesystem::path& path);

/// Makes the folder and any above it, or throws an `input_error` that says why not.
void make_folder(const std::filesystem::path& path);

/// A file that appears under its name only once it is complete and synced. If it is destroyed before
/// `commit`, whatever had that name stays as it was. Failures throw `std::system_error`.
class atomic_file {
public:
  explicit atomic_file(std::filesystem::path path);
  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file();

  void write(std::string_view bytes);
  void commit();

private:
  std::filesystem::path path_;
  std::filesystem::path temporary_path_;
  file_handle temporary_;
};

/// Replaces the file atomically.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// An exclusive lock across processes, which ends with this object or with the process.
class file_lock {
public:
  /// Nothing if the lock is already held.
  static std::optional<file_lock> try_take(const std::filesystem::path& path);

private:
  explicit file_lock(file_handle file) : file_{std::move(file)} {}

  file_handle file_;
};

/// The environment variable's value, or nothing if it is unset or empty.
std::optional<std::string> environment_value(const std::string& name);

}  // namespace understudy
