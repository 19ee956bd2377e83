#include "daemon/keyring.hpp"

#include <pwd.h>

#include <algorithm>
#include <array>

#include "config/document.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::daemon {
namespace {

std::string login_of(uid_t user) {
  passwd entry{};
  passwd* match = nullptr;
  std::array<char, 4096> strings{};
  getpwuid_r(user, &entry, strings.data(), strings.size(), &match);
  return match != nullptr ? match->pw_name : std::to_string(user);
}

/// One of systemd's credentials: the owner's own, else the one for everybody. Those that the unit loads from
/// its folder of keys have that folder's name before theirs.
std::optional<std::string> credential(uid_t owner, const std::string& variable) {
  const auto folder = environment_value("CREDENTIALS_DIRECTORY");
  if (!folder) {
    return std::nullopt;
  }
  const auto personal = variable + '.' + login_of(owner);
  for (const auto& name : {personal, "keys_" + personal, variable, "keys_" + variable}) {
    if (std::error_code absent; std::filesystem::exists(*folder + '/' + name, absent)) {
      return config::read_edited_text(*folder + '/' + name);
    }
  }
  return std::nullopt;
}

}  // namespace

void keyring::remember(uid_t owner, const json& keys) {
  const settings_reader table{keys, "keys"};
  for (const auto& variable : table.names()) {
    // The message must not quote the value.
    if (!table.raw(variable).is_string()) {
      table.refuse(variable, "must be a text.");
    }
  }
  const std::scoped_lock lock{mutex_};
  for (const auto& variable : table.names()) {
    keys_[{owner, variable}] = text_at(keys, variable);
  }
}

std::string keyring::look_up(uid_t owner, const config::provider& provider) const {
  if (!provider.api_key_file.empty()) {
    try {
      return config::read_edited_text(provider.api_key_file);
    } catch (const input_error& error) {
      throw missing_key{"The provider \"{}\" needs its api_key_file. {}", provider.name, error.what()};
    }
  }
  if (const std::scoped_lock lock{mutex_}; keys_.contains({owner, provider.api_key_env})) {
    return keys_.at({owner, provider.api_key_env});
  }
  return credential(owner, provider.api_key_env)
      .value_or(environment_value(provider.api_key_env).value_or(""));
}

std::string keyring::key_for(uid_t owner, const config::provider& provider) const {
  if (!provider.needs_key()) {
    return "";
  }
  std::string key{trim(look_up(owner, provider))};
  const auto source = provider.api_key_file.empty() ? "the environment variable " + provider.api_key_env
                                                    : provider.api_key_file.string();
  if (key.empty()) {
    throw missing_key{"The provider \"{}\" needs a key. Put it in {}.", provider.name, source};
  }
  if (!std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; })) {
    throw missing_key{"The key in {} has a space or a special character in it. Put in the key alone.",
                      source};
  }
  return key;
}

}  // namespace understudy::daemon
