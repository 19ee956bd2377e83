#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/expected.hpp"
#include "models/models.hpp"
#include "net/client.hpp"

namespace understudy::models {

/// The address and key of a running llama-server. It is not stopped for idleness while a lease exists.
struct server_lease {
  net::endpoint endpoint;
  std::string api_key;
  std::size_t slots = 1;
};

using lease_result = expected<std::shared_ptr<const server_lease>, std::string>;

struct server_options {
  /// For sockets and logs.
  std::filesystem::path runtime_folder;
  /// How many calls a server works on at once. It queues the others.
  std::size_t slots = 2;
  /// The context of each slot. It is lowered to what the model was trained for.
  std::size_t context_tokens = 8192;
  /// A server with no lease for this long is stopped.
  std::chrono::milliseconds idle_max = std::chrono::minutes{5};
};

/// Keeps a llama-server child for each model in use. The children never outlive this process.
/// Safe to use from any thread.
class model_servers {
public:
  explicit model_servers(server_options options);
  ~model_servers();

  /// Never blocks. Calls `done` exactly once, on any thread, when a healthy server holds the model or
  /// none could be started. A server that has died is started again, so take a new lease for each attempt.
  /// Installs nothing: call `ensure_llama_server` first. `done` must neither block nor throw.
  void lease(const model_file& model, std::function<void(lease_result)> done);

private:
  class supervisor;

  server_options options_;
  std::mutex mutex_;
  bool stopping_ = false;
  std::map<std::pair<std::filesystem::path, std::string>, std::unique_ptr<supervisor>> supervisors_;
};

}  // namespace understudy::models
