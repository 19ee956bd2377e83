#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "models/model_name.hpp"

namespace understudy::models {

/// A model that is used as published, without conversion to GGUF.
struct model_folder {
  std::filesystem::path path;
  /// SHA-256 of the chosen files' names and contents, wherever they came from.
  std::string digest;
};

/// Downloads or hashes some of the listed files, and returns the folder that holds them.
using file_fetcher = std::function<std::filesystem::path(const std::vector<std::string>& files)>;

/// Calls `fetch_files` for the files that make up the model. It may inspect small files before it fetches
/// large ones.
using file_chooser = std::function<void(const file_sizes& listed, const file_fetcher& fetch_files)>;

/// As `fetch_model`, for a repository or a folder of the user's.
model_folder fetch_folder(const model_name& name, const file_chooser& choose, const progress_sink& report);

/// The model if it is ready. Uses no network and reads no weights.
std::optional<model_folder> cached_folder(const model_name& name);

}  // namespace understudy::models
