#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct archive;

namespace understudy {

using piece_sink = std::function<void(std::string_view)>;

/// Writes a tar archive of only names and contents, so that equal files give equal bytes.
class tar_writer {
public:
  explicit tar_writer(piece_sink out);
  tar_writer(const tar_writer&) = delete;
  tar_writer& operator=(const tar_writer&) = delete;
  /// Keeps libarchive from padding a member that was left half written.
  ~tar_writer() { written_.reset(); }

  /// `observe` sees the contents as they are written.
  void add_file(const std::string& name, const std::filesystem::path& file, const piece_sink& observe = {});
  void add_text(const std::string& name, std::string_view text);
  /// Writes the end of the archive, which is truncated without it.
  void finish();

private:
  void begin_member(const std::string& name, std::uintmax_t bytes);
  void check_and_flush(std::int64_t status);

  piece_sink out_;
  /// What libarchive has written and `out_` has not yet seen. No exception may pass through the library.
  std::optional<std::string> written_{""};
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

class damaged_archive : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Iterates over the regular files in a tar archive, which may be gzipped. Throws `damaged_archive`.
class tar_reader {
public:
  explicit tar_reader(const std::filesystem::path& file);

  /// The next member's name, which is not to be trusted as a path. Nothing at the end.
  std::optional<std::string> next();
  /// Passes the current member's contents to `consume`, in pieces.
  void read(const piece_sink& consume);

private:
  std::int64_t checked(std::int64_t status) const;

  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace understudy
