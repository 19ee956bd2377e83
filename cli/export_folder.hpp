#pragma once

#include <filesystem>

#include "cli/session.hpp"

namespace understudy::cli {

/// Throws `input_error` unless results could be written there. Creates nothing.
void require_writable(const std::filesystem::path& folder);

/// Writes the run's files into the folder, none until all have arrived, and returns their paths. They replace
/// an earlier export, whose other files are removed unless they have been edited. The run's own inputs, and
/// files that no export wrote, are never touched: ours is then written beside, with the run's id in its name.
json download_export(session& cli, const std::string& run, const std::filesystem::path& folder,
                     bool with_calls);

}  // namespace understudy::cli
