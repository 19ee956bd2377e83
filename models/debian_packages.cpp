#include "models/debian_packages.hpp"

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "models/step.hpp"

namespace understudy::models {
namespace {

/// apt's downloader, which follows apt's settings for proxies and retries.
constexpr const char* apt_helper = "/usr/lib/apt/apt-helper";
constexpr std::chrono::hours package_time_max{1};

bool unpack_package(const unpack_job& job, const debian_package& package, const std::string& archive,
                    const progress_sink& report) {
  const auto step =
      fmt::format("Downloading {} ({}) from {}", job.name, download_size_of(job.packages), archive);
  const auto run = [&](std::vector<std::string> command) {
    return run_step(step, {.command = std::move(command), .inherits = is_inheritable, .output_file = job.log},
                    package_time_max, report);
  };
  const auto file = job.root / "package.deb";
  report({step});
  const bool is_unpacked = run({apt_helper, "download-file", archive + "/pool/main/" + package.path, file,
                                "SHA256:" + package.sha256}) &&
                           run({"dpkg-deb", "--extract", file, job.root});
  remove(file);
  return is_unpacked;
}

}  // namespace

bool can_unpack_debian_packages() {
  return find_program(apt_helper) && find_program("apt-get") && find_program("dpkg-deb");
}

std::string download_size_of(std::span<const debian_package> packages) {
  constexpr std::uint64_t megabyte = 1'000'000;
  std::uint64_t bytes = 0;
  for (const auto& package : packages) {
    bytes += package.bytes;
  }
  return fmt::format("{} MB", (bytes + megabyte - 1) / megabyte);
}

std::optional<std::string> configured_debian_mirror(const std::filesystem::path& scratch_file) {
  write_file(scratch_file, "");
  process{
      {.command = {"apt-get", "indextargets", "--no-release-info", "--format", "$(SITE)", "Component: main"},
       .inherits = is_inheritable,
       .output_file = scratch_file,
       .error_file = "/dev/null"}}
      .wait();
  const auto sites = split_trimmed(read_file(scratch_file), '\n');
  remove(scratch_file);
  for (const auto& site : sites) {
    if (site.ends_with("/debian")) {
      return site;
    }
  }
  return std::nullopt;
}

bool unpack_debian_packages(const unpack_job& job, const progress_sink& report) {
  auto left = job.packages;
  for (const auto& archive : job.archives) {
    while (!left.empty() && unpack_package(job, left.front(), archive, report)) {
      left = left.subspan(1);
    }
  }
  return left.empty();
}

}  // namespace understudy::models
