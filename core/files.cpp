#include "core/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace understudy {
namespace {

[[noreturn]] void throw_unreadable(const std::filesystem::path& path, int cause) {
  throw input_error{"Cannot read {}: {}. Check the path.", path.string(),
                    std::generic_category().message(cause)};
}

}  // namespace

file_handle open_to_read(const std::filesystem::path& path) {
  file_handle file{std::fopen(path.c_str(), "rbe"), std::fclose};
  if (!file) {
    throw_unreadable(path, errno);
  }
  if (is_directory(path)) {
    throw_unreadable(path, EISDIR);
  }
  return file;
}

void read_pieces(const std::filesystem::path& path, const std::function<void(std::string_view)>& consume) {
  const auto file = open_to_read(path);
  std::vector<char> piece(std::size_t{1} << 16);
  while (const auto size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    consume({piece.data(), size});
  }
  if (std::ferror(file.get()) != 0) {
    throw_unreadable(path, errno);
  }
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes;
  read_pieces(path, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string digest_of_file(const std::filesystem::path& path) {
  sha256 hash;
  read_pieces(path, [&](std::string_view piece) { hash.add(piece); });
  return hash.finish();
}

void make_folder(const std::filesystem::path& path) {
  std::error_code failure;
  create_directories(path, failure);
  if (failure) {
    throw input_error{"Cannot make the folder {}: {}. Name another.", path.string(), failure.message()};
  }
}

atomic_file::atomic_file(std::filesystem::path path)
    : path_{std::move(path)},
      temporary_path_{path_.string() + ".draft-" + random_hex(8)},
      temporary_{std::fopen(temporary_path_.c_str(), "wbxe"), std::fclose} {
  if (!temporary_) {
    throw_errno("Cannot write " + path_.string());
  }
}

atomic_file::~atomic_file() {
  std::error_code already_committed;
  remove(temporary_path_, already_committed);
}

void atomic_file::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), temporary_.get()) != bytes.size()) {
    throw_errno("Cannot write " + path_.string());
  }
  // This hint writes a large file to the disk as it grows, so that `commit` has little to wait for. It also
  // frees the pages that have been written.
  constexpr long writeback_bytes = 16 << 20;
  if (std::ftell(temporary_.get()) % writeback_bytes < std::ssize(bytes)) {
    posix_fadvise(fileno(temporary_.get()), 0, 0, POSIX_FADV_DONTNEED);
  }
}

void atomic_file::commit() {
  if (std::fflush(temporary_.get()) != 0 || fsync(fileno(temporary_.get())) != 0 ||
      std::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    throw_errno("Cannot write " + path_.string());
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  atomic_file file{path};
  file.write(bytes);
  file.commit();
}

std::optional<file_lock> file_lock::try_take(const std::filesystem::path& path) {
  file_handle file{std::fopen(path.c_str(), "ae"), std::fclose};
  if (!file) {
    throw_errno("Cannot open " + path.string());
  }
  if (flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0) {
    return file_lock{std::move(file)};
  }
  if (errno != EWOULDBLOCK) {
    throw_errno("Cannot lock " + path.string());
  }
  return std::nullopt;
}

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') {
    return std::nullopt;
  }
  return value;
}

}  // namespace understudy
