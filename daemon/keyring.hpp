#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <string>

#include "config/provider.hpp"
#include "core/error.hpp"

namespace understudy::daemon {

class missing_key : public input_error {
public:
  using input_error::input_error;
};

/// The keys that users have sent, in memory only. Thread-safe.
class keyring {
public:
  /// `keys` maps the names of environment variables to their values.
  void remember(uid_t owner, const json& keys);

  /// The provider's key file if it has one, else what the owner last sent, else a credential from
  /// systemd, else the daemon's own environment. "" for a provider that needs none. Throws `missing_key`.
  std::string key_for(uid_t owner, const config::provider& provider) const;

private:
  std::string look_up(uid_t owner, const config::provider& provider) const;

  mutable std::mutex mutex_;
  std::map<std::pair<uid_t, std::string>, std::string> keys_;
};

}  // namespace understudy::daemon
