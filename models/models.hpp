#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/progress.hpp"

namespace understudy::models {

/// A local chat model that is ready to serve.
struct model_file {
  /// For a split model, the first part.
  std::filesystem::path gguf;
  /// SHA-256 of the GGUF. For a split model, the SHA-256 of its parts' digests.
  std::string digest;
};

/// Downloads, converts and hashes as needed, and blocks meanwhile. `name` is what follows "local/": a hub
/// repository (`owner/name`, `owner/name:QUANT` or `owner/name/file.gguf`), or the absolute path of a folder
/// or a .gguf. Any number of threads and processes may call this at once.
/// The user's mistakes throw `input_error`; trouble with the network or the disk, `std::runtime_error`.
model_file fetch_model(const std::string& name, const progress_sink& report);

/// The model if it is ready in the cache. Uses no network and reads no weights.
std::optional<model_file> cached_model(const std::string& name);

}  // namespace understudy::models
