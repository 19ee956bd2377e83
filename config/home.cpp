#include "config/home.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

namespace understudy::config {
namespace {

std::filesystem::path xdg_folder(const std::string& variable, std::string_view under_home) {
  if (const auto folder = environment_value(variable)) {
    return std::filesystem::absolute(*folder) / "understudy";
  }
  if (const auto user_home = environment_value("HOME")) {
    return std::filesystem::absolute(*user_home) / under_home / "understudy";
  }
  throw input_error{"HOME is not set. Set UNDERSTUDY_HOME to a folder for the settings and the store."};
}

}  // namespace

home home::from_environment() {
  if (const auto variable = environment_value("UNDERSTUDY_HOME")) {
    const auto folder = std::filesystem::absolute(*variable).lexically_normal();
    return {folder, folder};
  }
  return {xdg_folder("XDG_CONFIG_HOME", ".config"), xdg_folder("XDG_STATE_HOME", ".local/state")};
}

home home::of_system() {
  auto system_home = environment_value("UNDERSTUDY_HOME")
                         ? from_environment()
                         : home{"/etc/understudy", "/var/lib/understudy", "/run/understudy"};
  system_home.is_shared = true;
  return system_home;
}

void home::write_settings(const std::filesystem::path& file, std::string_view text) const {
  using std::filesystem::perms;
  if (!is_shared) {
    create();
  }
  const bool is_new = !exists(config_folder);
  make_folder(config_folder);
  write_file(file, text);
  if (is_shared) {
    permissions(file, perms{0644});
  }
  if (is_shared && is_new) {
    permissions(config_folder, perms{0755});
  }
}

void home::create() const {
  std::error_code failure;
  if (create_directories(state_folder, failure)) {
    permissions(state_folder, std::filesystem::perms::owner_all, failure);
  }
  if (failure) {
    throw input_error{"Cannot make {}: {}. Set UNDERSTUDY_HOME to a folder that you can write.",
                      state_folder.string(), failure.message()};
  }
}

}  // namespace understudy::config
