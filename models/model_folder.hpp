#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "models/model_name.hpp"

namespace understudy::models {

/// A model whose files are used as they are published.
struct model_folder {
  std::filesystem::path path;
  /// SHA-256 of the chosen files' names and contents, wherever they came from.
  std::string digest;
};

/// Makes listed files present, and returns the folder that they are in.
using file_taker = std::function<std::filesystem::path(const std::vector<std::string>& files)>;

/// Takes the files that make the model. It may look at the small ones before it takes the large.
using file_chooser = std::function<void(const file_sizes& listed, const file_taker& take)>;

/// As `fetch_model`, for a repository or a folder of the user's.
model_folder fetch_folder(const model_name& name, const file_chooser& choose, const progress_sink& report);

/// The model if it is ready. Uses no network and reads no weights.
std::optional<model_folder> cached_folder(const model_name& name);

}  // namespace understudy::models
