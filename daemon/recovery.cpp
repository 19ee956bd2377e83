#include "daemon/recovery.hpp"

#include "core/calendar.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "daemon/lifetime.hpp"
#include "daemon/store_files.hpp"
#include "store/journal.hpp"
#include "store/salvage.hpp"

namespace understudy::daemon {
namespace {

namespace fs = std::filesystem;

/// RocksDB never changes a table or a blob file, so the copy shares those.
void copy_store(const fs::path& from, const fs::path& to) {
  make_folder(to);
  for (const fs::path& file : fs::directory_iterator{from}) {
    const bool is_immutable = file.extension() == ".sst" || file.extension() == ".blob";
    copy(file, to / file.filename(),
         is_immutable ? fs::copy_options::create_hard_links : fs::copy_options::none);
  }
}

bool opens(const fs::path& store_folder) try {
  const store::journal trial{store_folder};
  return true;
} catch (const store::store_error&) {
  return false;
}

}  // namespace

json recover_store(const config::home& home) {
  if (!exists(home.store())) {
    throw input_error{"There is no store in {}. For the system's daemon, add --system.",
                      home.state_folder.string()};
  }
  const auto lock = lock_home(home);
  // The work is done on a copy, so that the damaged store stays as it is whatever happens.
  const scratch_folder scratch{home};
  const auto repaired = scratch.path / "store";
  copy_store(home.store(), repaired);
  if (opens(repaired)) {
    return {{"recovered", false}, {"home", home.state_folder}};
  }
  remove_all(repaired);
  copy_store(home.store(), repaired);
  const auto dropped = store::salvage(repaired);
  auto outcome =
      hold_spending(repaired,
                    "The store was recovered, and may not count the last that was spent. Compare the "
                    "provider's bill before you resume it.");
  const auto kept =
      home.state_folder /
      fmt::format("store.damaged-{}-{}", utc_date(std::chrono::system_clock::now()), random_hex(4));
  chown_to_owner_of(home.state_folder);
  rename(home.store(), kept);
  rename(repaired, home.store());
  outcome.update({{"recovered", true},
                  {"home", home.state_folder},
                  {"damaged_store", kept},
                  {"dropped_bytes", dropped.bytes},
                  {"dropped_data_bytes", dropped.data_bytes}});
  return outcome;
}

}  // namespace understudy::daemon
