#pragma once

#include <filesystem>

#include "core/json_fwd.hpp"
#include "core/settings.hpp"

// The daemon does not share our working folder, so a model or a program on disk goes by its absolute path.
namespace understudy::cli {

/// A path as a user writes it, with "~/" for their home.
std::filesystem::path resolved(const std::filesystem::path& folder, const std::string& path);

/// Rewrites each setting of the table that names a model, or a list of them, relative to `folder`.
void make_models_portable(json& table, const std::filesystem::path& folder);

/// The table's `command`, if it has one, becomes a list that starts with the whole path of its program, and
/// gets its `command_folder`.
void anchor_command(const settings_reader& table, const std::filesystem::path& folder, json& into);

}  // namespace understudy::cli
