#include "daemon/backup.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/calendar.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/lifetime.hpp"
#include "store/salvage.hpp"

namespace understudy::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sums_name = "SHA256SUMS";
constexpr std::size_t sums_bytes_max = 64 << 20;

/// Under the uploads, so that the next start clears what a crash leaves.
struct workspace {
  explicit workspace(const config::home& home) : path{home.uploads() / random_hex(16)} { make_folder(path); }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  fs::path path;
};

/// As `sha256sum` writes it.
std::string sum_line(sha256& hash, const std::string& name) {
  return hash.finish() + "  " + name + '\n';
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return exists(folder) ? std::vector<fs::path>(fs::directory_iterator{folder}, {}) : std::vector<fs::path>{};
}

/// By their names in the archive.
std::map<std::string, fs::path> files_to_keep(const fs::path& store_copy, const config::home& home) {
  std::map<std::string, fs::path> files;
  const auto add_tree = [&](const fs::path& name, const fs::path& folder) {
    for (const auto& entry : fs::recursive_directory_iterator{folder}) {
      if (entry.is_regular_file()) {
        files[name / entry.path().lexically_relative(folder)] = entry;
      }
    }
  };
  add_tree("store", store_copy);
  for (const auto& job : entries_of(home.tuned_models())) {
    // One that is still at work changes under our hands, and costs only time to do again.
    if (std::error_code no_folder; exists(job / "model.gguf", no_folder) && !exists(job / "merged")) {
      add_tree("tuned" / job.filename(), job);
    }
  }
  for (const auto& file : {home.config_file(), home.imported_prices()}) {
    if (exists(file)) {
      files["settings" / file.filename()] = file;
    }
  }
  return files;
}

bool belongs_in_backup(std::string_view name) {
  const auto parts = split(name, '/');
  return parts.size() > 1 && (parts[0] == "store" || parts[0] == "tuned" || parts[0] == "settings") &&
         std::ranges::none_of(parts, [](auto part) { return part.empty() || part == "." || part == ".."; });
}

void unpack(const fs::path& backup, const fs::path& folder) try {
  tar_reader tar{backup};
  std::string sums_found;
  std::string sums_stated;
  while (const auto name = tar.next()) {
    if (*name == sums_name) {
      tar.read([&](auto piece) { sums_stated += sums_stated.size() < sums_bytes_max ? piece : ""; });
      continue;
    }
    if (!belongs_in_backup(*name)) {
      throw damaged_archive{"it holds " + printable(abbreviate(valid_utf8(*name), 100))};
    }
    make_folder((folder / *name).parent_path());
    atomic_file copy{folder / *name};
    sha256 hash;
    tar.read([&](auto piece) {
      copy.write(piece);
      hash.add(piece);
    });
    copy.commit();
    sums_found += sum_line(hash, *name);
  }
  if (sums_found != sums_stated || !exists(folder / "store/CURRENT")) {
    throw damaged_archive{sums_stated.empty() ? "its end is missing" : "its files do not match their sums"};
  }
} catch (const damaged_archive& error) {
  throw input_error{"{} is no whole backup: {}. Use another file that `understudy backup` wrote.",
                    backup.string(), error.what()};
}

/// For a store that does not know of the latest spending, so that a budget may have less left than it seems.
json hold_spending(const fs::path& store_folder, const std::string& why) {
  store::journal journal{store_folder};
  const auto stored = journal.latest();
  store::transaction changes;
  auto paused = json::array();
  const auto runs = stored.runs();
  for (const auto& run : runs) {
    if (auto state_record = stored.state_record(run.id).value(); state_record.state == run_state::running) {
      state_record.state = run_state::paused;
      state_record.cause = {pause_reason::user, why};
      changes.put_state_record(run.id, state_record);
      paused.push_back(run.id);
    }
  }
  auto services = stored.services();
  for (auto& service : services) {
    service["is_held"] = true;
    changes.put_service(service.at("port"), service);
  }
  journal.commit(std::move(changes));
  const auto is_anothers = [owner = stored.owner()](const auto& run) { return run.owner != owner; };
  return {{"runs", runs.size()},
          {"other_users_runs", std::ranges::count_if(runs, is_anothers)},
          {"paused_runs", paused},
          {"held_services", services.size()}};
}

/// Returns the files that were there already with other contents, and stay.
std::vector<std::string> put_settings_back(const fs::path& unpacked, const config::home& home) {
  std::vector<std::string> kept;
  for (const auto& file : {home.config_file(), home.imported_prices()}) {
    const auto saved = unpacked / file.filename();
    if (exists(saved) && !exists(file)) {
      home.write_settings(file, read_file(saved));
    } else if (exists(saved) && read_file(saved) != read_file(file)) {
      kept.push_back(file);
    }
  }
  return kept;
}

/// An administrator restores for the daemon's user.
void hand_to_owner_of(const fs::path& folder) {
  struct stat own{};
  if (stat(folder.c_str(), &own) != 0 || own.st_uid == geteuid()) {
    return;
  }
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (lchown(entry.path().c_str(), own.st_uid, own.st_gid) != 0 && errno != ENOENT) {
      throw_errno("Cannot change the owner of " + entry.path().string());
    }
  }
}

/// RocksDB never changes a table or a blob file, so the copy shares those.
void copy_store(const fs::path& from, const fs::path& to) {
  make_folder(to);
  for (const auto& file : entries_of(from)) {
    const bool is_fixed = file.extension() == ".sst" || file.extension() == ".blob";
    copy(file, to / file.filename(), is_fixed ? fs::copy_options::create_hard_links : fs::copy_options::none);
  }
}

bool opens(const fs::path& store_folder) try {
  const store::journal trial{store_folder};
  return true;
} catch (const store::store_error&) {
  return false;
}

}  // namespace

void write_backup(const store::journal& journal, const config::home& home, const piece_sink& out) {
  const workspace aside{home};
  journal.copy_to(aside.path / "store");
  tar_writer tar{out};
  std::string sums;
  for (const auto& [name, file] : files_to_keep(aside.path / "store", home)) {
    sha256 hash;
    tar.add_file(name, file, [&](auto piece) { hash.add(piece); });
    sums += sum_line(hash, name);
  }
  tar.add_text(std::string{sums_name}, sums);
  tar.finish();
}

json restore_backup(const fs::path& backup, const config::home& home) {
  open_to_read(backup);
  if (exists(home.store())) {
    throw input_error{
        "{} holds a store already, and is left as it is. Stop its daemon and move that folder away, or set "
        "UNDERSTUDY_HOME to a new folder.",
        home.store().string()};
  }
  const auto lock = claim(home);
  const workspace aside{home};
  unpack(backup, aside.path);
  auto done =
      hold_spending(aside.path / "store",
                    "It was restored from a backup, which does not count what was spent later. Lower its "
                    "budget by that much as you resume it.");
  done["home"] = home.state_folder;
  done["kept_settings"] = put_settings_back(aside.path / "settings", home);
  for (const auto& job : entries_of(aside.path / "tuned")) {
    make_folder(home.tuned_models());
    if (const auto place = home.tuned_models() / job.filename(); !exists(place)) {
      rename(job, place);
    }
  }
  hand_to_owner_of(home.state_folder);
  rename(aside.path / "store", home.store());
  return done;
}

json recover_store(const config::home& home) {
  if (!exists(home.store())) {
    throw input_error{"There is no store in {}. For the system's daemon, add --system.",
                      home.state_folder.string()};
  }
  const auto lock = claim(home);
  // The work is done on a copy, so that the damaged store stays as it is whatever happens.
  const workspace aside{home};
  const auto repaired = aside.path / "store";
  copy_store(home.store(), repaired);
  if (opens(repaired)) {
    return {{"recovered", false}, {"home", home.state_folder}};
  }
  remove_all(repaired);
  copy_store(home.store(), repaired);
  const auto dropped = store::salvage(repaired);
  auto done = hold_spending(repaired,
                            "The store was recovered, and may not count the last that was spent. Compare the "
                            "provider's bill before you resume it.");
  const auto kept =
      home.state_folder /
      fmt::format("store.damaged-{}-{}", utc_date(std::chrono::system_clock::now()), random_hex(4));
  hand_to_owner_of(home.state_folder);
  rename(home.store(), kept);
  rename(repaired, home.store());
  done.update({{"recovered", true},
               {"home", home.state_folder},
               {"damaged_store", kept},
               {"dropped_bytes", dropped.bytes},
               {"dropped_data_bytes", dropped.data_bytes}});
  return done;
}

}  // namespace understudy::daemon
