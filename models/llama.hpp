#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/progress.hpp"

namespace understudy::models {

struct llama_release;

/// The program that `UNDERSTUDY_LLAMA_SERVER` names, else the one on `PATH`, else one that we installed.
/// Installs nothing. Throws `input_error` if the variable names something that cannot be run.
std::optional<std::filesystem::path> find_llama_server();

/// A sentence that says what `ensure_llama_server` would download, or nothing if there is a server already.
/// Throws `input_error` if there is none, and none can be installed on this machine.
std::optional<std::string> pending_llama_download();

/// As `find_llama_server`, but if there is none, installs the pinned release in the cache. Blocks.
std::filesystem::path ensure_llama_server(const progress_sink& report);

/// Installs the release in the cache unless it is there, and returns the program. Several processes may call
/// this at once. Failures throw `std::runtime_error` and quote the log.
std::filesystem::path install_llama_server(const llama_release& release, const progress_sink& report);

}  // namespace understudy::models
