#include "models/model_folder.hpp"

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/hub.hpp"

namespace understudy::models {
namespace {

using file_digests = std::map<std::string, std::string>;

std::filesystem::path folder_marker(const model_name& name) {
  return name.folder / "ready-folder.json";
}

/// The folder's files, and each subfolder's config.json, where sentence-transformers keeps some settings.
file_sizes list_with_subfolders(const std::filesystem::path& folder) {
  auto files = list_user_folder(folder);
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator{folder, unreadable}) {
    if (std::filesystem::exists(entry.path() / "config.json", unreadable)) {
      files[entry.path().filename() / "config.json"] = file_size(entry.path() / "config.json", unreadable);
    }
  }
  return files;
}

/// A string that changes when the folder does. For the user's folder it has every file's size and time. For a
/// download it has only sizes, so that a copied or restored cache stays valid.
std::string folder_stamp(const model_name& name, const std::filesystem::path& folder) {
  std::string stamp;
  for (const auto& [file, size] : list_with_subfolders(folder)) {
    stamp += name.user_path.empty() ? fmt::format("{} {}\n", valid_utf8(file), size)
                                    : user_file_stamp(folder / file);
  }
  return stamp;
}

model_folder write_folder_marker(const model_name& name, const std::filesystem::path& folder,
                                 const file_digests& digests, const std::string& stamp) {
  sha256 hash;
  for (const auto& [file, digest] : digests) {
    hash.add_field(file).add_field(digest);
  }
  model_folder model{folder, hash.finish()};
  const auto commit = name.user_path.empty() ? folder.filename().string() : "";
  write_file(folder_marker(name),
             to_text({{"commit", commit}, {"digest", model.digest}, {"stamp", stamp}}, 2));
  return model;
}

model_folder download_folder(const model_name& name, const file_chooser& choose,
                             const progress_sink& report) {
  const hub_repository hub{name.repository, name.folder, report};
  file_digests digests;
  choose(hub.files(), [&](const std::vector<std::string>& files) {
    require_room(name.folder, hub.bytes_missing(files));
    for (const auto& file : files) {
      digests[file] = hub.download(file);
    }
    return hub.folder();
  });
  return write_folder_marker(name, hub.folder(), digests, folder_stamp(name, hub.folder()));
}

model_folder hash_user_folder(const model_name& name, const file_chooser& choose,
                              const progress_sink& report) {
  // Taken before hashing, so that a change made meanwhile is detected next time.
  const auto stamp = folder_stamp(name, name.user_path);
  file_digests digests;
  choose(list_with_subfolders(name.user_path), [&](const std::vector<std::string>& files) {
    for (const auto& file : files) {
      digests[file] = hash_file(name.user_path / file, report);
    }
    return name.user_path;
  });
  return write_folder_marker(name, name.user_path, digests, stamp);
}

}  // namespace

std::optional<model_folder> cached_folder(const model_name& name) {
  if (std::error_code absent; !exists(folder_marker(name), absent)) {
    return std::nullopt;
  }
  const auto marker = parse_json(read_file(folder_marker(name))).value_or(json{});
  model_folder model{name.user_path.empty() ? name.folder / text_at(marker, "commit") : name.user_path,
                     text_at(marker, "digest")};
  if (model.digest.empty() || text_at(marker, "stamp") != folder_stamp(name, model.path)) {
    return std::nullopt;
  }
  return model;
}

model_folder fetch_folder(const model_name& name, const file_chooser& choose, const progress_sink& report) {
  if (std::error_code absent; !name.user_path.empty() && !is_directory(name.user_path, absent)) {
    throw input_error{"There is no folder {}. Name the folder that holds the model's config.json.",
                      name.user_path.string()};
  }
  if (auto model = cached_folder(name)) {
    return *model;
  }
  const auto lock = lock_folder(name.folder, report);
  if (auto model = cached_folder(name)) {  // The lock's last holder may have finished it.
    return *model;
  }
  return name.user_path.empty() ? download_folder(name, choose, report)
                                : hash_user_folder(name, choose, report);
}

}  // namespace understudy::models
