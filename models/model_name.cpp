#include "models/model_name.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/hub.hpp"

namespace understudy::models {
namespace {

/// Empty if every path is allowed.
std::vector<std::filesystem::path>& allowed_folders() {
  static std::vector<std::filesystem::path> folders;
  return folders;
}

/// Checks only the path's text, so that a refusal reveals nothing about what is on the disk.
void require_allowed(const std::filesystem::path& path) {
  const auto& folders = allowed_folders();
  const auto contains_path = [&](const auto& folder) {
    return path.string().starts_with((folder / "").string());
  };
  if (!folders.empty() && (std::ranges::none_of(folders, contains_path) ||
                           std::ranges::count(path, std::filesystem::path{".."}) > 0)) {
    throw input_error{
        "A shared daemon does not open {}. Name a model on the hub, have an administrator copy this one into "
        "{}, or set UNDERSTUDY_HOME to use a daemon of your own.",
        printable(path.string()), folders.front().string()};
  }
}

}  // namespace

void confine_model_paths(std::vector<std::filesystem::path> folders) {
  allowed_folders() = std::move(folders);
}

model_name parse_model_name(const std::string& text) {
  const auto key = sha256{}.add(text).finish().substr(0, 16);
  model_name name;
  if (text.starts_with('/')) {
    name.user_path = text;
    require_allowed(name.user_path);
    name.folder = cache_folder() / "own" / key;
  } else {
    const auto end = text.find_first_of("/:", text.find('/') + 1);
    name.repository = text.substr(0, end);
    name.selector = end == std::string::npos ? "" : text.substr(end + 1);
    if (!is_repository_name(name.repository) || end == text.size() - 1) {
      throw input_error{
          "\"local/{}\" names no model. After \"local/\", write a Hugging Face repository as "
          "owner/name, or the path of a folder or a .gguf file.",
          printable(text)};
    }
    name.folder = cache_folder() / "models" / name.repository;
  }
  name.marker = name.folder / ("ready-" + key + ".json");
  return name;
}

file_sizes list_user_folder(const std::filesystem::path& folder) {
  file_sizes files;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator{folder, unreadable}) {
    if (entry.is_regular_file(unreadable)) {
      files[entry.path().filename()] = entry.file_size(unreadable);
    }
  }
  return files;
}

std::string user_file_stamp(const std::filesystem::path& file) {
  std::error_code absent;
  return fmt::format("{} {} {}\n", valid_utf8(file.filename().string()), file_size(file, absent),
                     last_write_time(file, absent).time_since_epoch().count());
}

}  // namespace understudy::models
