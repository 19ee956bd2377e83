#pragma once

#include "config/home.hpp"
#include "core/tar.hpp"
#include "store/journal.hpp"

// A backup is a tar archive of the store, the settings and the tuned models, and last their SHA-256 sums.
namespace understudy::daemon {

/// The backup holds all that was committed before it began. Runs continue meanwhile.
void write_backup(const store::journal& journal, const config::home& home, const piece_sink& out);

/// Unpacks the backup into a home that has no store, with its runs and services on hold. Returns a report for
/// the user. Throws `input_error`, and then leaves the home without a store.
json restore_backup(const std::filesystem::path& backup, const config::home& home);

}  // namespace understudy::daemon
