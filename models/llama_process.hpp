#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/process.hpp"
#include "models/servers.hpp"

namespace understudy::models {

/// One llama-server child process, from its start to its exit.
class llama_process {
public:
  /// Starts the server, without waiting for the model to load. `on_exit` is called on another thread.
  llama_process(const model_file& model, const server_options& options, std::function<void()> on_exit);
  /// Sends SIGTERM, and kills the server if it has not exited soon afterwards.
  ~llama_process();

  const server_lease& address() const { return address_; }
  bool ended() const { return child_.poll().has_value(); }
  bool healthy(net::http_client& client) const;
  /// For error messages: the exit status, if any, and the log's path and last lines.
  std::string diagnostics() const;

private:
  std::filesystem::path log_;
  server_lease address_;
  process child_;
};

}  // namespace understudy::models
