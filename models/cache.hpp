#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "core/files.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// How often a waiting task calls its progress sink, which can cancel the task by throwing.
inline constexpr std::chrono::milliseconds report_interval{100};

/// `$UNDERSTUDY_CACHE`, else `$XDG_CACHE_HOME/understudy`, else `~/.cache/understudy`. It may not exist yet.
std::filesystem::path cache_folder();

/// Creates the folder and locks it, waiting while another thread or process holds the lock.
file_lock lock_folder(const std::filesystem::path& folder, const progress_sink& report);

void require_room(const std::filesystem::path& folder, std::uint64_t bytes);

/// The file's SHA-256.
std::string hash_file(const std::filesystem::path& file, const progress_sink& report);

}  // namespace understudy::models
