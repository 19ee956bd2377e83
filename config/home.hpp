#pragma once

#include <filesystem>

namespace understudy::config {

/// The folders and files of one daemon. All paths are absolute.
struct home {
  std::filesystem::path config_folder;
  std::filesystem::path state_folder;
  /// A user's socket is beside the store, because `XDG_RUNTIME_DIR` is emptied at log-out while runs go on.
  std::filesystem::path socket_folder = state_folder;
  /// Whether the daemon serves a group of users, none of whom may act as the daemon itself.
  bool is_shared = false;

  /// `UNDERSTUDY_HOME` for everything, else the XDG folders.
  static home from_environment();
  /// The home of the shared daemon: `UNDERSTUDY_HOME`, else under /etc, /var/lib and /run.
  static home of_system();

  /// Makes the state folder, for its owner alone, if it is not there.
  void create() const;
  /// Writes a file in `config_folder`. For a shared daemon, it is made readable by all.
  void write_settings(const std::filesystem::path& file, std::string_view text) const;

  std::filesystem::path config_file() const { return config_folder / "config.toml"; }
  std::filesystem::path imported_prices() const { return config_folder / "imported-prices.toml"; }
  std::filesystem::path cluster() const { return config_folder / "cluster"; }
  std::filesystem::path store() const { return state_folder / "store"; }
  std::filesystem::path uploads() const { return state_folder / "uploads"; }
  std::filesystem::path model_servers() const { return state_folder / "llama"; }
  std::filesystem::path tuned_models() const { return state_folder / "tuned"; }
  /// Where an administrator puts model folders for the users of a shared daemon.
  std::filesystem::path offered_models() const { return state_folder / "models"; }
  std::filesystem::path log_file() const { return state_folder / "daemon.log"; }
  std::filesystem::path lock_file() const { return state_folder / "daemon.lock"; }
  std::filesystem::path socket() const { return socket_folder / "daemon.sock"; }
};

}  // namespace understudy::config
