#pragma once

#include "config/home.hpp"
#include "daemon/keyring.hpp"
#include "store/journal.hpp"

namespace understudy::daemon {

/// Checks the settings, the disk, local models, and each provider that has a key or is named in config.toml.
/// It spends nothing. Returns a list of `api::doctor_finding`.
json run_doctor(uid_t owner, const config::home& home, const keyring& keys, const store::journal& journal);

}  // namespace understudy::daemon
