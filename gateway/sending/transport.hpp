#pragma once

#include <functional>

#include "models/servers.hpp"
#include "net/client.hpp"

namespace understudy::gateway {

/// How the gateway reaches providers and local models. Neither function blocks, and each calls `done` exactly
/// once, on any thread.
class transport {
public:
  virtual ~transport() = default;

  /// Gives a connection for one request. It sends nothing, so a reservation can still be synced first.
  virtual void connect(const net::endpoint& endpoint, std::function<void(net::connect_result)> done) = 0;
  /// Gives the address and key of a server for a local model. The server runs while the lease exists.
  virtual void lease_server(const models::model_file& model,
                            std::function<void(models::lease_result)> done) = 0;
};

}  // namespace understudy::gateway
