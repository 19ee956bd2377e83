#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/json_fwd.hpp"

// Helpers shared by the readers of an encoder's files.

namespace understudy::encoders {

/// Whether a repository or a folder has a file.
using file_test = std::function<bool(const std::string&)>;

file_test present_in(const std::filesystem::path& folder);

/// These throw an `input_error` with the remedy that fits. `why` is a clause.
[[noreturn]] void refuse_damaged(const std::filesystem::path& file, std::string_view why);
[[noreturn]] void refuse_unsupported(const std::filesystem::path& file, std::string_view why);

/// The object or array in a small file, or null if there is no such file.
json read_settings(const std::filesystem::path& file);

bool flag_at(const json& settings, std::string_view name, bool fallback = false);

}  // namespace understudy::encoders
