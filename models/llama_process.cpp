#include "models/llama_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "models/gguf.hpp"
#include "models/llama.hpp"
#include "models/step.hpp"

namespace understudy::models {
namespace {

constexpr std::chrono::seconds health_reply_time_max{2};
constexpr std::chrono::seconds stop_time_max{1};

/// Default settings. They are environment variables, not options, so that the user's variables take
/// precedence and an older server ignores those that it does not know.
std::map<std::string, std::optional<std::string>> llama_tuning() {
  std::map<std::string, std::optional<std::string>> tuning{
      {"LLAMA_ARG_CACHE_RAM", "512"},    // MiB of prompts kept for reuse, in place of 8 GiB.
      {"LLAMA_ARG_REASONING", "off"},    // Thinking would use up a short output cap.
      {"LLAMA_ARG_LOG_VERBOSITY", "2"},  // Warnings and errors, so that the log does not grow with each call.
      {"LLAMA_LOG_VERBOSITY", "2"},      // The same, for older servers.
      // A thread that sleeps at each barrier halves the speed of writing. One that spins for OpenMP's default
      // time delays, on shared cores, the thread that it waits for.
      {"GOMP_SPINCOUNT", "10000"},
      {"OMP_WAIT_POLICY", "passive"},
  };
  std::erase_if(tuning, [](const auto& setting) { return environment_value(setting.first).has_value(); });
  return tuning;
}

/// Whether llama-server inherits the variable. This is an allow-list, because an API key can have any name.
bool is_llama_variable(const std::string& name) {
  constexpr std::array exact{"PATH", "HOME", "LANG", "TMPDIR"};
  constexpr std::array prefixes{"LLAMA_ARG_", "LLAMA_LOG_", "GGML_", "LC_",  "LD_",       "XDG_",
                                "OMP_",       "GOMP_",      "KMP_",  "MKL_", "OPENBLAS_", "CUDA_",
                                "HIP_",       "ROCR_",      "HSA_",  "VK_",  "ONEAPI_"};
  const bool known =
      std::ranges::count(exact, name) > 0 ||
      std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
  return known && !contains(name, "KEY") && !name.ends_with("_TOKEN");
}

std::filesystem::path runtime_file(const model_file& model, const server_options& options,
                                   std::string_view extension) {
  const auto id = sha256{}.add_field(model.gguf.string()).add_field(model.digest).finish().substr(0, 12);
  return absolute(options.runtime_folder) / fmt::format("llama-{}{}", id, extension);
}

process_options prepare_llama(const model_file& model, const server_options& options,
                              const server_lease& address, const std::filesystem::path& log,
                              std::function<void()> on_exit) {
  const auto program = find_llama_server();
  if (!program) {
    throw std::runtime_error{
        "llama-server is not installed. Put it on PATH, or name it in UNDERSTUDY_LLAMA_SERVER."};
  }
  const auto facts = read_gguf_facts(model.gguf);
  const auto context = facts.context_tokens == 0
                           ? options.context_tokens
                           : std::min<std::uint64_t>(facts.context_tokens, options.context_tokens);
  // The name is relative because the whole path may be longer than a socket's address can be.
  const auto socket = std::filesystem::path{address.endpoint.socket_path}.filename();
  process_options launch{
      // With --parallel given, the context is divided between the slots, and none can crowd another out.
      .command = {*program, "--model", absolute(model.gguf), "--host", socket, "--parallel",
                  std::to_string(options.slots), "--ctx-size", std::to_string(options.slots * context),
                  "--offline", "--no-webui"},
      .environment = llama_tuning(),
      .inherits = is_llama_variable,
      .folder = log.parent_path(),
      .output_file = log,
      .on_exit = std::move(on_exit),
  };
  launch.environment["LLAMA_API_KEY"] = address.api_key;
  launch.environment["LLAMA_ARG_KV_UNIFIED"] = std::nullopt;
  create_directories(launch.folder);
  std::filesystem::remove(address.endpoint.socket_path);  // A killed server leaves its socket.
  std::error_code ignored;
  rename(log, log.string() + ".previous", ignored);
  return launch;
}

}  // namespace

llama_process::llama_process(const model_file& model, const server_options& options,
                             std::function<void()> on_exit)
    : log_{runtime_file(model, options, ".log")},
      address_{{.base_url = "http://localhost/v1", .socket_path = runtime_file(model, options, ".sock")},
               random_hex(32),
               options.slots},
      child_{prepare_llama(model, options, address_, log_, std::move(on_exit))} {}

llama_process::~llama_process() {
  child_.signal(SIGTERM);
  child_.wait_for(stop_time_max);
  std::error_code ignored;
  std::filesystem::remove(address_.endpoint.socket_path, ignored);
}

bool llama_process::healthy(net::http_client& client) const {
  const auto reply =
      client.fetch({.base_url = "http://localhost", .socket_path = address_.endpoint.socket_path},
                   {.target = "/health"}, {.timeout = health_reply_time_max});
  return reply && reply->ok();
}

std::string llama_process::diagnostics() const {
  const auto status = child_.poll();
  return fmt::format("{}Its log, {}, ends:\n{}",
                     status ? fmt::format("It ended with status {}. ", *status) : "", log_.string(),
                     log_tail(log_));
}

}  // namespace understudy::models
