#include "models/llama.hpp"

#include "core/error.hpp"
#include "core/process.hpp"
#include "models/cache.hpp"
#include "models/llama_release.hpp"
#include "models/step.hpp"

namespace understudy::models {
namespace {

constexpr std::string_view own_server_remedy =
    "put your own llama-server on PATH, or name it in UNDERSTUDY_LLAMA_SERVER";
constexpr std::chrono::hours check_time_max{1};

std::string name_of(const llama_release& release) {
  return "llama.cpp " + release.version;
}

std::filesystem::path folder_of(const llama_release& release) {
  return cache_folder() / fmt::format("llama.cpp-{}-{}", release.version, release.triplet);
}

/// It exists only once the installation is whole.
std::filesystem::path installed_program(const llama_release& release) {
  return folder_of(release) / "root/llama-server";
}

llama_release installable_release() {
  auto release = pinned_llama_release();
  if (!release || !can_unpack_debian_packages()) {
    throw input_error{"Understudy can install llama-server only {}. To use a local model, {}.",
                      release ? "where apt and dpkg are on PATH" : "on x86-64 and 64-bit Arm",
                      own_server_remedy};
  }
  return std::move(*release);
}

/// Writes a script that runs the server with the release's own C library. ggml looks for its kernels beside
/// the running program, which is then the dynamic loader. So the loader is copied there, under the name that
/// `top` should show.
void write_launcher(const llama_release& release, const std::filesystem::path& root) {
  const auto libraries = std::filesystem::path{"usr/lib"} / release.triplet;
  const auto loader = libraries / "ggml/backends0/llama-server";
  copy_file(root / libraries / release.loader, root / loader);
  write_file(root / "llama-server", fmt::format(R"(#!/bin/sh
lib='$ORIGIN/../../{1}'
exec "${{0%/*}}/{0}" --library-path "$lib:$lib/llama:$lib/openblas-openmp" "${{0%/*}}/usr/bin/llama-server" "$@"
)",
                                                loader.string(), libraries.string()));
  using enum std::filesystem::perms;
  permissions(root / "llama-server", owner_all | group_read | group_exec | others_read | others_exec);
}

[[noreturn]] void fail_to_install(std::string_view problem, const std::filesystem::path& log) {
  throw std::runtime_error{fmt::format("{} You can also {}. The log, {}, ends:\n{}", problem,
                                       own_server_remedy, log.string(), log_tail(log))};
}

}  // namespace

std::optional<std::filesystem::path> find_llama_server() {
  if (auto program = program_named_by("UNDERSTUDY_LLAMA_SERVER")) {
    return program;
  }
  if (auto program = find_program("llama-server")) {
    return program;
  }
  const auto release = pinned_llama_release();
  return release ? find_program(installed_program(*release)) : std::nullopt;
}

std::optional<std::string> pending_llama_download() {
  if (find_llama_server()) {
    return std::nullopt;
  }
  const auto release = installable_release();
  return fmt::format("Local models need {}, which is downloaded once from Debian's archive ({}).",
                     name_of(release), download_size_of(release.packages));
}

std::filesystem::path ensure_llama_server(const progress_sink& report) {
  const auto program = find_llama_server();
  return program ? *program : install_llama_server(installable_release(), report);
}

std::filesystem::path install_llama_server(const llama_release& release, const progress_sink& report) {
  const auto folder = folder_of(release);
  const auto lock = lock_folder(folder, report);
  auto program = installed_program(release);
  if (find_program(program)) {  // The lock's last holder may have finished it.
    return program;
  }
  const auto log = folder / "install.log";
  const auto unfinished = folder / "unfinished";
  for (const auto& leftover : {log, unfinished, program.parent_path()}) {
    remove_all(leftover);
  }
  create_directory(unfinished);

  std::vector archives{release.snapshot};
  if (const auto mirror = configured_debian_mirror(unfinished / "mirrors")) {
    archives.insert(archives.begin(), *mirror);
  }
  if (!unpack_debian_packages({name_of(release), release.packages, archives, unfinished, log}, report)) {
    fail_to_install(
        fmt::format("Cannot download {}. Check the network and the disk, and try again.", name_of(release)),
        log);
  }
  write_launcher(release, unfinished);
  if (!run_step("Checking llama-server",
                {.command = {unfinished / "llama-server", "--version"},
                 .inherits = is_inheritable,
                 .output_file = log},
                check_time_max, report)) {
    fail_to_install(fmt::format("Debian's {} does not run on this machine.", name_of(release)), log);
  }
  rename(unfinished, program.parent_path());
  return program;
}

}  // namespace understudy::models
