#include "cli/export_folder.hpp"

#include <unistd.h>

#include <set>

#include "core/files.hpp"
#include "core/hash.hpp"

namespace understudy::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
constexpr const char* calls_name = "calls.jsonl";

/// A folder within the export's, which goes with all that is left in it.
struct staging_folder {
  fs::path path;

  explicit staging_folder(const fs::path& parent) : path{parent / (".export-" + random_hex(8))} {}
  staging_folder(const staging_folder&) = delete;
  staging_folder& operator=(const staging_folder&) = delete;
  ~staging_folder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }
};

/// What a folder's summary.json says of the export that it came with.
class export_record {
public:
  explicit export_record(fs::path folder) : folder_{std::move(folder)} {
    if (is_regular_file(folder_ / summary_name)) {
      summary_ = parse_json(read_file(folder_ / summary_name)).value_or(nullptr);
      written_at_ = last_write_time(folder_ / summary_name);
    }
  }

  std::string run() const { return text_at(member(summary_, "run"), "id"); }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& name : member(summary_, "files")) {
      // The list is only a file's say-so, and must not reach outside the folder.
      if (const auto path = fs::path{in_words(name)}.lexically_normal();
          path.is_relative() && !path.string().starts_with("..")) {
        names.insert(path);
      }
    }
    if (!run().empty()) {
      names.insert(calls_name);
    }
    return names;
  }

  /// A summary that lists no files may have come with any.
  bool may_have_written(const std::string& name) const {
    return !run().empty() && (!summary_.contains("files") || files().contains(name));
  }

  bool is_edited(const std::string& name) const { return last_write_time(folder_ / name) > written_at_; }

  bool has_as_input(const fs::path& file) const {
    return std::ranges::count(member(summary_, "sha256"), json(digest_of_file(file))) > 0;
  }

private:
  fs::path folder_;
  json summary_;
  fs::file_time_type written_at_;
};

void remove_leftovers(session& cli, const fs::path& folder, const export_record& earlier,
                      const export_record& fresh, const std::set<std::string>& written) {
  for (const auto& name : earlier.files()) {
    const auto file = folder / name;
    if (written.contains(name) || !is_regular_file(file) || fresh.has_as_input(file)) {
      continue;
    }
    if (name == calls_name && earlier.run() == fresh.run()) {
      cli.out.say(fmt::format("{} is from an earlier export. --calls writes it afresh.", file.string()));
    } else if (earlier.is_edited(name)) {
      cli.out.say(
          fmt::format("{} is from run {}. It has been edited, so it stays.", file.string(), earlier.run()));
    } else {
      remove(file);
    }
  }
}

}  // namespace

void require_writable(const std::filesystem::path& folder) {
  auto nearest = absolute(folder);
  while (!exists(nearest)) {
    nearest = nearest.parent_path();
  }
  if (!is_directory(nearest) || access(nearest.c_str(), W_OK) != 0) {
    throw input_error{"Cannot write results into {}. Name another folder with --out.", folder.string()};
  }
}

json download_export(session& cli, const std::string& run, const fs::path& folder, bool with_calls) {
  const staging_folder staging{folder};
  std::map<std::string, atomic_file> files;
  cli.daemon().get(run_target(run, with_calls ? "/export?calls=true" : "/export"), [&](const json& piece) {
    const auto name = text_at(piece, "file");
    if (!files.contains(name)) {
      make_folder((staging.path / name).parent_path());
    }
    files.try_emplace(name, staging.path / name).first->second.write(text_at(piece, "text"));
  });
  for (auto& [name, file] : files) {
    file.commit();
  }
  // Whatever is newer than the summary has been edited.
  last_write_time(staging.path / summary_name, fs::file_time_type::clock::now());

  const export_record earlier{folder};
  const export_record fresh{staging.path};
  auto paths = json::array();
  std::set<std::string> written;
  for (const auto& [name, file] : files) {
    auto target = folder / name;
    const bool is_taken = exists(target) && (!is_regular_file(target) || !earlier.may_have_written(name) ||
                                             fresh.has_as_input(target));
    if (is_taken &&
        (!is_regular_file(target) || digest_of_file(target) != digest_of_file(staging.path / name))) {
      target.replace_extension(run + target.extension().string());
      cli.out.say(fmt::format("{} is a file of your own, so the run's is {}.", (folder / name).string(),
                              target.filename().string()));
    }
    make_folder(target.parent_path());
    rename(staging.path / name, target);
    paths.push_back(target.string());
    written.insert(name);
  }
  remove_leftovers(cli, folder, earlier, fresh, written);
  return paths;
}

}  // namespace understudy::cli
