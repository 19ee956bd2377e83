#include "daemon/backup.hpp"

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/lifetime.hpp"
#include "daemon/store_files.hpp"

namespace understudy::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sums_name = "SHA256SUMS";
constexpr std::size_t sums_bytes_max = 64 << 20;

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
    // An unfinished tuning job is skipped: its files are changing, and it costs only time to redo.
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
  std::string actual_sums;
  std::string expected_sums;
  while (const auto name = tar.next()) {
    if (*name == sums_name) {
      tar.read([&](auto piece) { expected_sums += expected_sums.size() < sums_bytes_max ? piece : ""; });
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
    actual_sums += sum_line(hash, *name);
  }
  if (actual_sums != expected_sums || !exists(folder / "store/CURRENT")) {
    throw damaged_archive{expected_sums.empty() ? "its end is missing" : "its files do not match their sums"};
  }
} catch (const damaged_archive& error) {
  throw input_error{"{} is no whole backup: {}. Use another file that `understudy backup` wrote.",
                    backup.string(), error.what()};
}

/// Returns the files that were there already with other contents, and stay.
std::vector<std::string> restore_settings(const fs::path& unpacked, const config::home& home) {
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

}  // namespace

void write_backup(const store::journal& journal, const config::home& home, const piece_sink& out) {
  const scratch_folder scratch{home};
  journal.copy_to(scratch.path / "store");
  tar_writer tar{out};
  std::string sums;
  for (const auto& [name, file] : files_to_keep(scratch.path / "store", home)) {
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
  const auto lock = lock_home(home);
  const scratch_folder scratch{home};
  unpack(backup, scratch.path);
  auto outcome =
      hold_spending(scratch.path / "store",
                    "It was restored from a backup, which does not count what was spent later. Lower its "
                    "budget by that much as you resume it.");
  outcome["home"] = home.state_folder;
  outcome["kept_settings"] = restore_settings(scratch.path / "settings", home);
  for (const auto& job : entries_of(scratch.path / "tuned")) {
    make_folder(home.tuned_models());
    if (const auto place = home.tuned_models() / job.filename(); !exists(place)) {
      rename(job, place);
    }
  }
  chown_to_owner_of(home.state_folder);
  rename(scratch.path / "store", home.store());
  return outcome;
}

}  // namespace understudy::daemon
