#pragma once

#include "models/servers.hpp"
#include "net/client.hpp"

namespace understudy::gateway {

/// Reaches providers over HTTP, and local models through their servers.
struct network_transport {
  explicit network_transport(models::server_options options) : local_models{std::move(options)} {}

  net::http_client http;
  models::model_servers local_models;
};

}  // namespace understudy::gateway
