#include "models/cache.hpp"

#include <thread>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace understudy::models {

std::filesystem::path cache_folder() {
  if (const auto folder = environment_value("UNDERSTUDY_CACHE")) {
    return std::filesystem::absolute(*folder);
  }
  if (const auto folder = environment_value("XDG_CACHE_HOME")) {
    return std::filesystem::absolute(*folder) / "understudy";
  }
  if (const auto home = environment_value("HOME")) {
    return std::filesystem::absolute(*home) / ".cache/understudy";
  }
  throw input_error{"HOME is not set, so there is nowhere to keep models. Set UNDERSTUDY_CACHE to a folder."};
}

file_lock lock_folder(const std::filesystem::path& folder, const progress_sink& report) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw std::runtime_error{
        fmt::format("Cannot make {}: {}. Set UNDERSTUDY_CACHE to a folder that you can write.",
                    folder.string(), error.message())};
  }
  for (;;) {
    if (auto lock = file_lock::try_take(folder / "lock")) {
      return std::move(*lock);
    }
    report({"Waiting for another run to prepare " + folder.filename().string()});
    std::this_thread::sleep_for(report_interval);
  }
}

void require_room(const std::filesystem::path& folder, std::uint64_t bytes) {
  constexpr std::uint64_t megabyte = 1'000'000;
  if (const auto available = space(folder).available; available < bytes) {
    throw std::runtime_error{
        fmt::format("{} needs {} MB, and its disk has {} MB free. Make room, or set UNDERSTUDY_CACHE to a "
                    "folder elsewhere.",
                    folder.string(), bytes / megabyte + 1, available / megabyte)};
  }
}

std::string hash_file(const std::filesystem::path& file, const progress_sink& report) {
  progress status{"Checking " + file.filename().string(), 0, file_size(file)};
  sha256 hash;
  read_pieces(file, [&](std::string_view piece) {
    hash.add(piece);
    status.bytes_done += piece.size();
    report(status);
  });
  return hash.finish();
}

}  // namespace understudy::models
