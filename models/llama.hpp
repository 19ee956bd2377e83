#pragma once

#include <filesystem>
#include <optional>

#include "core/progress.hpp"

namespace understudy::models {

/// The program that `UNDERSTUDY_LLAMA_SERVER` names, else the one on `PATH`, else one that we installed.
/// Installs nothing. Throws `input_error` if the variable names something that cannot be run.
std::optional<std::filesystem::path> find_llama_server();

/// As `find_llama_server`, but if there is none, installs it from conda-forge or builds it from source.
/// Blocks. Failures throw `std::runtime_error` and name the log.
std::filesystem::path ensure_llama_server(const progress_sink& report);

}  // namespace understudy::models
