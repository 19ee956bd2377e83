#pragma once

#include <filesystem>

#include "core/setting_declaration.hpp"
#include "core/settings.hpp"

// The daemon does not share our working folder, so a model or a program on disk goes by its absolute path.
namespace understudy::cli {

/// A path as a user writes it, with "~/" for their home.
std::filesystem::path resolved(const std::filesystem::path& folder, const std::string& path);

/// If the table's member `name` is a model on disk, or a list with such models, makes their paths absolute.
void make_model_portable(json& table, const std::string& name, const std::filesystem::path& folder,
                         setting_kind kind = setting_kind::model);

/// In `into`, turns the command `name` into a list that starts with the absolute path of its program, and
/// sets `NAME_folder`.
void anchor_command(const settings_reader& table, const std::string& name,
                    const std::filesystem::path& folder, json& into);

}  // namespace understudy::cli
