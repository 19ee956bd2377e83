#pragma once

#include "config/home.hpp"
#include "core/tar.hpp"
#include "store/journal.hpp"

// A backup is a tar archive of the store, the settings and the tuned models, and last their SHA-256 sums.
namespace understudy::daemon {

/// Runs go on meanwhile. It holds all that was committed before it began.
void write_backup(const store::journal& journal, const config::home& home, const piece_sink& out);

/// Puts the backup into a home that has no store, with nothing in it set to spend. Returns what it has done.
/// Throws `input_error`, and then leaves the home without a store.
json restore_backup(const std::filesystem::path& backup, const config::home& home);

/// Replaces a store whose log is damaged by what `store::salvage` makes of it, with nothing in it set to
/// spend, and keeps the damaged one beside it. A store that opens is left alone. Returns what it has done.
json recover_store(const config::home& home);

}  // namespace understudy::daemon
