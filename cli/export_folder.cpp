#include "cli/export_folder.hpp"

#include <unistd.h>

#include <csignal>

#include "cli/follow.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
constexpr const char* calls_name = "calls.jsonl";
constexpr const char* manifest_name = ".understudy-export.json";

/// A temporary folder within the export's, deleted with its contents.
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

/// A file of the export as it arrives.
struct staged_file {
  explicit staged_file(fs::path path) : contents{std::move(path)} {}

  void write(std::string_view piece) {
    contents.write(piece);
    digest.add(piece);
  }

  atomic_file contents;
  sha256 digest;
};

/// Null if there is no such file, or it is no JSON.
json document_at(const fs::path& file) {
  return is_regular_file(file) ? parse_json(read_file(file)).value_or(nullptr) : json();
}

/// Moves an export's files into a folder. The folder's manifest has the SHA-256 of each file that the last
/// export wrote, and only a file that still has it is replaced or removed.
class export_folder {
public:
  export_folder(session& cli, fs::path folder, std::string run, const json& summary)
      : cli_{cli},
        folder_{std::move(folder)},
        run_{std::move(run)},
        inputs_(member(summary, "sha256")),
        earlier_(document_at(folder_ / manifest_name)),
        earlier_run_{text_at(member(document_at(folder_ / summary_name), "run"), "id")} {}

  /// Returns where the file now is.
  fs::path receive(const fs::path& source, const fs::path& name, const std::string& digest) {
    auto free_name = name;
    while (!may_replace(free_name, digest)) {
      free_name.replace_extension(run_ + name.extension().string());
    }
    if (free_name != name) {
      cli_.out.say(fmt::format("{} is your own or has been edited, so the run's is {}.",
                               (folder_ / name).string(), free_name.filename().string()));
    }
    make_folder((folder_ / free_name).parent_path());
    rename(source, folder_ / free_name);
    written_[free_name.string()] = digest;
    return folder_ / free_name;
  }

  /// Removes the earlier export's other files, and writes the manifest.
  void finish() {
    for (const auto& [name, digest] : earlier_.items()) {
      // A manifest may have been tampered with, and must not reach outside the folder.
      const bool is_inside = fs::path{name}.is_relative() && !contains(name, "..");
      const auto file = folder_ / name;
      if (!is_inside || written_.contains(name) || !is_regular_file(file)) {
        continue;
      }
      if (digest != json(digest_of_file(file)) || is_input(digest)) {
        cli_.out.say(fmt::format(
            "{} is from an earlier export. It has been edited or is in use, so it stays.", file.string()));
      } else if (name == calls_name && earlier_run_ == run_) {
        cli_.out.say(fmt::format("{} is from an earlier export. --calls writes it afresh.", file.string()));
        written_[name] = digest;
      } else {
        remove(file);
      }
    }
    write_file(folder_ / manifest_name, to_text(written_, 2) + '\n');
  }

private:
  bool is_input(const json& digest) const { return std::ranges::count(inputs_, digest) > 0; }

  /// An export without a manifest may have written any file.
  bool may_replace(const fs::path& name, const std::string& new_digest) const {
    if (!is_regular_file(folder_ / name)) {
      return !exists(folder_ / name);
    }
    const json digest = digest_of_file(folder_ / name);
    const bool is_exported =
        earlier_.is_null() ? !earlier_run_.empty() : member(earlier_, name.string()) == digest;
    return digest == json(new_digest) || (is_exported && !is_input(digest));
  }

  session& cli_;
  fs::path folder_;
  std::string run_;
  json inputs_;
  json earlier_;
  std::string earlier_run_;
  json written_ = json::object();
};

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
  std::map<std::string, staged_file> files;
  cli.daemon().get(run_target(run, with_calls ? "/export?calls=true" : "/export"), [&](const json& piece) {
    // Ctrl-C must not leave hidden copies of respondents' data behind.
    if (is_interrupted()) {
      remove_all(staging.path);
      std::signal(SIGINT, SIG_DFL);
      std::raise(SIGINT);
    } else if (files.empty()) {
      catch_one_interrupt();
    }
    const auto name = text_at(piece, "file");
    if (!files.contains(name)) {
      make_folder((staging.path / name).parent_path());
    }
    files.try_emplace(name, staging.path / name).first->second.write(text_at(piece, "text"));
  });
  for (auto& [name, file] : files) {
    file.contents.commit();
  }
  export_folder target{cli, folder, run, document_at(staging.path / summary_name)};
  auto paths = json::array();
  for (auto& [name, file] : files) {
    paths.push_back(target.receive(staging.path / name, name, file.digest.finish()).string());
  }
  target.finish();
  return paths;
}

}  // namespace understudy::cli
