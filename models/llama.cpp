#include "models/llama.hpp"

#include <algorithm>
#include <thread>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/step.hpp"

namespace understudy::models {
namespace {

constexpr std::string_view llama_build = "9222";
constexpr std::chrono::hours install_step_time_max{2};
constexpr unsigned compile_jobs_max = 8;

std::filesystem::path llama_folder() {
  return cache_folder() / fmt::format("llama.cpp-b{}", llama_build);
}

/// One attempt to install llama.cpp. Each has a new prefix, because the compilers of a killed attempt may
/// still be writing to the old one, and because a conda prefix cannot be renamed.
class installation {
public:
  installation(std::filesystem::path log, const progress_sink& report)
      : log_{std::move(log)}, report_{report} {}

  bool from_conda_forge(const std::string& tool) const {
    return run("Installing llama.cpp with " + tool,
               {tool, "create", "--yes", "--prefix", prefix_, "--override-channels", "--channel",
                "conda-forge", fmt::format("llama.cpp={}=cpu*", llama_build)}) &&
           publish();
  }

  bool from_source() const {
    const auto url =
        environment_value("UNDERSTUDY_LLAMA_GIT").value_or("https://github.com/ggml-org/llama.cpp");
    const auto source = prefix_ / "source";
    const auto jobs = std::clamp(std::thread::hardware_concurrency(), 1U, compile_jobs_max);
    return run("Downloading llama.cpp's source",
               {"git", "clone", "--depth=1", fmt::format("--branch=b{}", llama_build), "--", url, source}) &&
           run("Configuring llama.cpp",
               {"cmake", "-S", source, "-B", prefix_, "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF",
                "-DLLAMA_BUILD_TESTS=OFF", "-DLLAMA_BUILD_EXAMPLES=OFF", "-DLLAMA_BUILD_UI=OFF",
                "-DLLAMA_BUILD_WEBUI=OFF", "-DLLAMA_OPENSSL=OFF"}) &&
           run("Compiling llama.cpp", {"cmake", "--build", prefix_, "--target", "llama-server", "--parallel",
                                       std::to_string(jobs)}) &&
           publish();
  }

private:
  bool run(const std::string& step, std::vector<std::string> command) const {
    return run_step(
        step,
        {.command = std::move(command), .environment = {{"GIT_TERMINAL_PROMPT", "0"}}, .output_file = log_},
        install_step_time_max, report_);
  }

  bool publish() const {
    const auto program = find_program(prefix_ / "bin/llama-server");
    if (!program || !run("Checking llama-server", {*program, "--version"})) {
      return false;
    }
    write_file(llama_folder() / "installed", prefix_.filename().string());
    return true;
  }

  std::filesystem::path prefix_ = llama_folder() / ("prefix-" + random_hex(8));
  std::filesystem::path log_;
  const progress_sink& report_;
};

void remove_unfinished_installations() {
  for (const auto& entry : std::filesystem::directory_iterator{llama_folder()}) {
    if (std::error_code ignored; entry.path().filename().string().starts_with("prefix-")) {
      remove_all(entry.path(), ignored);
    }
  }
}

void install_llama_server(const progress_sink& report) {
  const auto log = llama_folder() / "install.log";
  remove(log);
  remove_unfinished_installations();
  std::vector<std::string> tried;
  for (const auto* tool : {"micromamba", "mamba", "conda"}) {
    if (find_program(tool)) {
      if (installation{log, report}.from_conda_forge(tool)) {
        return;
      }
      tried.emplace_back(tool);
      remove_unfinished_installations();
    }
  }
  if (find_program("git") && find_program("cmake")) {
    if (installation{log, report}.from_source()) {
      return;
    }
    tried.emplace_back("git and cmake");
    remove_unfinished_installations();
  }
  const auto cause = tried.empty()
                         ? "that takes micromamba, mamba or conda, or else git, cmake and a C++ compiler (on "
                           "Debian: sudo apt install git cmake make g++)"
                         : fmt::format("it failed with {}; see {}", join(tried, ", then "), log.string());
  throw std::runtime_error{
      fmt::format("Cannot install llama-server: {}. You can also put your own on PATH, or name it in "
                  "UNDERSTUDY_LLAMA_SERVER.",
                  cause)};
}

}  // namespace

std::optional<std::filesystem::path> find_llama_server() {
  if (auto program = program_named_by("UNDERSTUDY_LLAMA_SERVER")) {
    return program;
  }
  if (auto program = find_program("llama-server")) {
    return program;
  }
  const auto marker = llama_folder() / "installed";
  std::error_code absent;
  return exists(marker, absent) ? find_program(llama_folder() / read_file(marker) / "bin/llama-server")
                                : std::nullopt;
}

std::filesystem::path ensure_llama_server(const progress_sink& report) {
  if (!find_llama_server()) {
    const auto lock = lock_folder(llama_folder(), report);
    if (!find_llama_server()) {  // The lock's last holder may have finished it.
      install_llama_server(report);
    }
  }
  return find_llama_server().value();
}

}  // namespace understudy::models
