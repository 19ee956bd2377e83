#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "core/files.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// How often work that only waits calls its progress sink, so that the sink can abandon it.
inline constexpr std::chrono::milliseconds report_interval{100};

/// `$UNDERSTUDY_CACHE`, else `$XDG_CACHE_HOME/understudy`, else `~/.cache/understudy`. It may not exist yet.
std::filesystem::path cache_folder();

/// Makes the folder, and waits until no other thread or process works in it.
file_lock lock_folder(const std::filesystem::path& folder, const progress_sink& report);

/// Throws unless the disk that holds `folder` has that much free.
void require_room(const std::filesystem::path& folder, std::uint64_t bytes);

/// The file's SHA-256.
std::string hash_file(const std::filesystem::path& file, const progress_sink& report);

}  // namespace understudy::models
