#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/process.hpp"
#include "models/servers.hpp"

namespace understudy::models {

/// One life of one llama-server.
class llama_process {
public:
  /// Starts it, and does not wait for the model to load. `on_exit` is called on another thread.
  llama_process(const model_file& model, const server_options& options, std::function<void()> on_exit);
  /// Asks it to stop, and soon afterwards kills it.
  ~llama_process();

  const server_lease& address() const { return address_; }
  bool ended() const { return child_.poll().has_value(); }
  /// Asks the server, and waits briefly for its answer.
  bool healthy(net::http_client& client) const;
  /// For a message: how it ended, if it has, and its log's name and last lines.
  std::string last_words() const;

private:
  std::filesystem::path log_;
  server_lease address_;
  process child_;
};

}  // namespace understudy::models
